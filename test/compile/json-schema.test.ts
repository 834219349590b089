import { readdirSync, readFileSync } from "node:fs";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";

const read = (path) => readFileSync(path, "utf8");
const validator = (name) =>
  new Ajv({ allowUnionTypes: true, strictTypes: false }).compile(
    JSON.parse(read(`schema/${name}.schema.json`)),
  );

test("the schemas accept the samples", () => {
  const [workflow, project] = [validator("workflow"), validator("project")];
  for (const name of readdirSync("samples/workflows").filter((name) => name.endsWith(".yml"))) {
    const sample = parse(read(`samples/workflows/${name}`), { logLevel: "silent" });
    expect(workflow(sample), JSON.stringify(workflow.errors)).toBe(true);
  }
  expect(project(parse(read("samples/squall.yml")))).toBe(true);
});

test.each([
  { function: "bigquery.querry" },
  { function: "bigquery.query", args: { sql: "SELECT 1", to_tabel: "d.t" } },
  { function: "bigquery.query", args: { sql: "SELECT 1", to_table: "d.t", write: "apend" } },
  { function: "bigquery.export", args: { table: "d.t" } },
])("the workflow schema rejects %j", (task) => {
  expect(validator("workflow")({ name: "w", tasks: { a: task } })).toBe(false);
});
