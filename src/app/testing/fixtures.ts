import { statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { isAbsolute, posix } from "node:path";
import { parse } from "csv-parse/sync";
import { Problems } from "../../compile/problems.ts";
import { rowsOf } from "../../compile/test-parts.ts";
import type { Contents, Fixture } from "../../compile/workflow-test.ts";
import { type Mapping, type Scalar, startOf } from "../../compile/yaml-tree.ts";
import { explain } from "../../model/errors.ts";
import { quote } from "../../model/suggest.ts";
import type { Project } from "../project.ts";
import { problemAt, readYaml } from "../typhoon/yaml-values.ts";

/** Where the file is on this machine. Hidden paths hold state and keys, and `..` is one of them. */
export function locateFixture({ store }: Project, { path, at }: Fixture): string {
  const remedy = "Give a path from the project's folder.";
  if (isAbsolute(path) || /(^|[/\\])\./.test(posix.normalize(path)))
    throw problemAt(at, `${quote(path)} is hidden or outside the project.`, remedy);
  const file = store.tree.locate(posix.normalize(path));
  if (!statSync(file, { throwIfNoEntry: false })?.isFile())
    throw problemAt(at, `There is no file ${quote(path)}.`, remedy);
  return file;
}

export const bytesOf = async (project: Project, { text = "", file }: Contents): Promise<Buffer> =>
  file ? readFile(locateFixture(project, file)) : Buffer.from(text);

/** Rows that are kept in a file, as if they stood in the test. */
export function rowsInFixture(project: Project, fixture: Fixture): Mapping[] {
  const path = posix.normalize(fixture.path);
  if (!/\.(csv|json|ya?ml)$/i.test(path))
    throw problemAt(
      fixture.at,
      `Expected rows cannot be read from ${quote(path)}.`,
      "Use .csv, .json or .yml.",
    );
  const text = project.files.read(path) ?? "";
  if (/\.csv$/i.test(path)) return csvRows(path, text);
  const problems = new Problems();
  const rows = rowsOf(readYaml(path, text), problems);
  problems.throwIfAny();
  return rows;
}

/** An empty field is NULL, unless it is quoted. */
function csvRows(path: string, text: string): Mapping[] {
  const cast = (field: string, { quoting, lines }: { quoting: boolean; lines: number }): Scalar => {
    const at = { ...startOf(path), line: lines };
    return { kind: "scalar", at, text: field, plain: field === "" && !quoting, locate: () => at };
  };
  let records: Scalar[][];
  try {
    records = parse(text, { bom: true, skip_empty_lines: true, cast }) as unknown as Scalar[][];
  } catch (error) {
    throw problemAt(startOf(path), `This is not valid CSV: ${explain(error)}`, "");
  }
  const [header = [], ...rows] = records;
  return rows.map((fields) => ({
    kind: "mapping",
    at: (fields[0] as Scalar).at,
    entries: new Map(
      header.map(({ text: name, at }, index) => [
        name,
        { keyAt: at, plainKey: true, value: fields[index] as Scalar },
      ]),
    ),
  }));
}
