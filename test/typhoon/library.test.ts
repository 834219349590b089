import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import catalogue from "../../python/typhoon/catalogue.json" with { type: "json" };
import { CONNECTION_TYPES } from "../../src/app/settings/connections.ts";
import { python, pythonJson } from "./python.ts";

test.concurrent.each([
  "test_databases.Mysql",
  "test_databases.Postgres test_databases.PostgresThroughSqlAlchemy",
  "test_databases.Sqlite test_frames",
  "test_files",
  "test_functions test_hooks test_http test_templates test_transformations",
])("the Python tests in library/: %s", async (suites) => {
  const { stderr } = await python(["-Wignore", "-m", "unittest", "--buffer", ...suites.split(" ")]);
  expect(stderr).toMatch(/Ran [1-9]\d* tests in .*\n\nOK\n$/);
});

test("the catalogue is what `python3 -m typhoon.catalogue` prints", async () => {
  expect(catalogue).toEqual(JSON.parse((await python(["-m", "typhoon.catalogue"])).stdout));
});

test("the manual names every built-in", () => {
  const manual = readFileSync(new URL("../../docs/typhoon-library.md", import.meta.url), "utf8");
  const names = [...Object.keys(catalogue.functions), ...Object.keys(catalogue.transformations)];
  expect(names.filter((name) => !manual.includes(`\`${name}(`))).toEqual([]);
});

test("every type of connection that has a hook is on offer", async () => {
  const hooks = await pythonJson(
    "from typhoon.contrib.hooks.hook_factory import BUILT_IN\nprint(json.dumps(list(BUILT_IN)))",
  );
  expect(Object.keys(CONNECTION_TYPES)).toEqual(expect.arrayContaining(hooks));
});

test("what every run imports stays light", async () => {
  const loaded = await pythonJson(
    [
      "import typhoon.core, typhoon.variables, typhoon.contrib.hooks.hook_factory",
      "from typhoon.contrib.functions import debug, flow_control",
      "from typhoon.contrib.transformations import templates",
      "print(json.dumps(list(sys.modules)))",
    ].join("\n"),
  );
  const heavy = ["jinja2", "yaml", "dataclasses", "inspect", "logging", "subprocess", "tempfile"];
  expect(heavy.filter((name) => loaded.includes(name))).toEqual([]);
});
