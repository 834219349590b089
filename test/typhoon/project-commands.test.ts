import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeFiles } from "../support/project.ts";
import { scratchFolder } from "../support/scratch.ts";
import { commandsIn, projectWith, SHOW, showing, TWO_ENVIRONMENTS } from "./commands.ts";
import { python } from "./python.ts";

async function init(...flags) {
  const folder = scratchFolder();
  const printed = await commandsIn(folder).output(["init", "demo", ...flags]);
  const steps = [...printed.matchAll(/^ {2}squall (.*)/gm)].map(([, step]) => step);
  return { ...commandsIn(join(folder, "demo")), steps };
}

test("the sample that joins the two systems runs straight after init", async () => {
  const { output } = await init();
  expect(await output("check")).toMatch(/^No problems/);
  await output("run audit_tables");
  const sql = `SELECT table_name, row_count = (SELECT COUNT(*) FROM \`bigquery-public-data.fec.cn16\`) AS is_cn16
    FROM myDataset.tableAudit ORDER BY 1`;
  expect((await output(["query", "--format", "csv", sql])).trim().split(/\r?\n/)).toEqual([
    "table_name,is_cn16",
    "bigquery-public-data.fec.cn16,true",
    "bigquery-public-data.fec.indiv16,false",
    "bigquery-public-data.san_francisco.bikeshare_trips,false",
  ]);
});

test.each(readdirSync(new URL("../../templates", import.meta.url)))(
  "the template %s is sound, and its first steps work",
  async (template) => {
    const { output, json, steps } = await init("--template", template);
    expect(steps).not.toEqual([]);
    for (const step of steps) await output(step);
    expect(await json("status")).toMatchObject({
      missingVariables: [],
      missingConnections: [],
      problems: [],
    });
  },
);

test("status finds what is missing, in components too, and what is broken", async () => {
  const { output, json } = projectWith({
    ...TWO_ENVIRONMENTS,
    "connections.yml": "spare: { conn_type: echo }",
    "components/greet.yml":
      "name: greet\ntasks:\n  say:\n    function: typhoon.debug.echo\n    args: { a: !Var inner }",
    "dags/a.yml": `
      name: a # !Var in_a_comment
      tasks:
        one: { component: components.greet }
        two: { function: typhoon.debug.echo, args: { a: !Hook sink, b: !Var outer } }`,
    "dags/broken.yml": "name: [",
  });
  const printed = await output("status staging");
  expect(printed).toContain(
    "   - Connection spare is not set. Try typhoon connection add staging --conn-id spare",
  );
  expect(printed).toMatch(/• Found errors in the project's files\n {3}- dags\/broken.yml:1/);
  expect(await json("status", { env: { TYPHOON_VARIABLE_outer: "1" } })).toMatchObject({
    missingVariables: ["inner"],
    missingConnections: ["sink"],
    unaddedConnections: ["spare"],
  });
});

test("generate-json-schemas writes both schemas", async () => {
  const { root, output } = projectWith();
  await output("generate-json-schemas");
  const keys = (file) => Object.keys(JSON.parse(readFileSync(join(root, file), "utf8")).properties);
  expect(keys("dag_schema.json")).toContain("schedule_interval");
  expect(keys("component_schema.json")).toContain("output");
});

test.each([
  ["dag push prod --all --code", "squall remote add prod URL"],
  ["generate-terraform -f", "squall serve"],
  ["init new --deploy-target airflow", "squall serve"],
  ["remote add prod --aws-profile p", "A remote is a Squall server"],
  ["init new --template nonesuch", "Use one of: samples"],
])("%s says what to do instead", async (command, remedy) => {
  const { root, run } = projectWith();
  expect(await run(command)).toMatchObject({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining(remedy),
  });
  expect(existsSync(join(root, "new"))).toBe(false);
});

test("python setup installs the requirements where runs find them", async () => {
  const { root, run, output } = projectWith({
    ...showing({ answer: "__import__('oracle').ANSWER", text: "typhoon.templates.render('{{ 1 + 1 }}')" }),
    "requirements.txt": "typhoon-orchestrator[dev]==0.0.58\r\n./oracle-1-py3-none-any.whl\r\n",
    "wheel/oracle.py": "ANSWER = 42",
    "wheel/oracle-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: oracle\nVersion: 1",
    "wheel/oracle-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true",
    "wheel/oracle-1.dist-info/RECORD": "",
  });
  const parts = ["oracle.py", "oracle-1.dist-info"].map((name) => join(root, "wheel", name));
  await python(["-m", "zipfile", "--create", join(root, "oracle-1-py3-none-any.whl"), ...parts]);
  const offline = { env: { PIP_NO_INDEX: "1" } };

  expect((await run("python setup --python nonesuch")).stderr).toContain(
    "nonesuch is missing, or older than 3.9",
  );
  expect(await output("python setup", offline)).toBe(`Python is ready in ${join(root, ".venv")}\n`);
  expect(await output(SHOW)).toBe("** answer = 42\n** text = 2\n");

  writeFiles(root, { "requirements.txt": "./absent.whl" });
  expect(await run("python setup", offline)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("pip could not"),
  });
  expect(readdirSync(root).filter((name) => name.includes("requirements"))).toEqual(["requirements.txt"]);
});
