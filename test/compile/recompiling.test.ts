import { expect, test } from "vitest";
import { Library } from "../../src/compile/library.ts";

const FILE = "workflows/report.yml";

const workflow = (args) => `name: report\ntasks:\n  total: { function: bigquery.query, args: { ${args} } }\n`;

const compile = (files) => Library.of(files).inFile(FILE);

test("a text that names no other file is compiled once, whatever set of files it stands in", () => {
  const text = workflow("sql: SELECT 1");
  const first = compile({ [FILE]: text });
  expect(compile({ [FILE]: text, "workflows/other.yml": "name: other" })).toBe(first);
  expect(compile({ [FILE]: workflow("sql: SELECT 2") }).sources[FILE]).toContain("SELECT 2");
});

test("the same text is compiled again when a file that it names appears or changes", () => {
  const text = workflow("sql_file: total.sql");
  expect(compile({ [FILE]: text }).problems).toHaveLength(1);
  expect(compile({ [FILE]: text, "total.sql": "SELECT 1" }).problems).toEqual([]);
  expect(compile({ [FILE]: text, "total.sql": "SELECT 2" }).sources["total.sql"]).toBe("SELECT 2");
});
