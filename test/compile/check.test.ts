import fc from "fast-check";
import { expect, test } from "vitest";
import { Library } from "../../src/compile/library.ts";
import { dedent } from "../support/project.ts";

const libraryOf = (files) =>
  Library.of(Object.fromEntries(Object.entries(files).map(([path, text]) => [path, dedent(text)])));

const problemsIn = (files) =>
  libraryOf(typeof files === "string" ? { "workflows/w.yml": files } : files)
    .check()
    .problems.map(
      ({ file, line, cause, remedy }) => `${file.replace("workflows/", "")}:${line}: ${cause} ${remedy}`,
    );

test("one pass lists every problem, each at its line with a remedy", () => {
  expect(
    problemsIn(`
      name: w
      timezon: UTC
      parameters:
        var_n: { type: number, value: many }
        var_r: { type: record, value: { start_date: 1, end_date: 2 } }
        month: { type: strng }
      tasks:
        a:
          function: bigquery.querry
        b:
          function: bigquery.query
          timeout: 5 minutes
          args:
            sql: |
              SELECT '<var_r[start_date]>',
                '<var_r[end]>', :var_m
            to_table: no table
            to_parameter: var_missing
            write: apend
        c:
          function: flow.goto
          input: z
          args:
            cases:
              - when: { value: <var_iterationid>, matches: "(" }
                jump: nowhere
    `),
  ).toMatchInlineSnapshot(`
    [
      "w.yml:2: Unknown key "timezon". Did you mean timezone?",
      "w.yml:4: var_n is a number, and cannot be "many". Write it as 1234.5, with no thousands separator.",
      "w.yml:6: "month" is not a parameter's name. Write var_ and then letters, digits or underscores, with no < or >.",
      "w.yml:6: "strng" is not a choice here. Did you mean string?",
      "w.yml:9: Unknown function "bigquery.querry". Did you mean bigquery.query?",
      "w.yml:12: "5 minutes" is not a duration. Write it as 30s, 5m, 2h or 7d.",
      "w.yml:16: var_r has no field "end". Use one of: start_date, end_date.",
      "w.yml:16: Unknown parameter var_m. Did you mean var_n?",
      "w.yml:17: "no table" is not a table name. Write project:dataset.table or dataset.table, with letters, digits, underscores and dashes.",
      "w.yml:18: to_table and to_parameter cannot stand together. Keep one.",
      "w.yml:18: Unknown parameter var_missing. Declare it under parameters. Use one of: var_n, var_r, month.",
      "w.yml:19: "apend" is not a choice here. Did you mean append?",
      "w.yml:20: The input z is not a task in the same list. Did you mean a?",
      "w.yml:25: var_iterationid has a value only inside a loop. Move the task into a flow.loop.",
      "w.yml:25: "(" is not a regular expression: error parsing regexp: missing closing ): \`(\`. Use RE2 syntax, which has no lookaround or backreferences.",
      "w.yml:26: A jump cannot reach nowhere: it is no step in this list or an enclosing one. Use one of: a, b.",
    ]
  `);
});

test.each([
  [
    "name: w\ntasks:\n  a: {function: flow.goto, args: {cases: [{when: {value: <var_r[x]>, equals: 1}, exit: true}]}}",
    'needs quotes. Write "<var_r[x]>"',
  ],
  ["name: w\ntasks:\n  a: {function: flow.loop, args: {items: [<var_r[x]>]}}", "needs quotes"],
  ["name: w\ntasks: {}\ntasks: {}", "appears twice"],
  ["name: w\n\ttasks: {}", "not valid YAML"],
  ["", "name is missing"],
  ["- a", "must be a mapping"],
  [
    "name: w\ntasks:\n  a: {function: bigquery.export, args: {table: d.t, uri: gs://b/../x.csv}}",
    "climb out",
  ],
  [
    "name: w\ntasks:\n  a: {function: bigquery.export, args: {table: d.t, uri: gs://b/<var_date.csv}}",
    "never closed",
  ],
  [
    "name: w\ntasks:\n  a: {function: bigquery.query, args: {sql: SELECT 1, write: append}}",
    "no effect without to_table",
  ],
  ["name: w\ntasks:\n  a: {function: bigquery.query, args: {sql_file: ../../etc/x.sql}}", "has no file"],
  ["name: w\nparameters: {var_taskId: {}}\ntasks: {}", "built in"],
  ["name: w\nparameters: {var_x: {type: date, value: 01/02/2016}}\ntasks: {}", "year first"],
  ["name: w\nparameters: {var_x: {type: date, value: 2015-02-29}}\ntasks: {}", "day of the calendar"],
  ["name: w\nparameters: {var_x: {type: date, value: 2015-13-40}}\ntasks: {}", "day of the calendar"],
  [
    "name: w\ntasks:\n  a: {function: flow.goto, input: b, args: {cases: []}}\n  b: {function: flow.goto, input: a, args: {cases: []}}",
    "a → b → a",
  ],
  ["name: w\ntasks:\n  a: {function: flow.execute_workflow, args: {workflow: w}}", "own ancestor"],
])("%j is a problem", (text, expected) =>
  expect(problemsIn(text)).toEqual(expect.arrayContaining([expect.stringContaining(expected)])),
);

test.each([
  ["SELECT 1 AS start_date, t.end_date FROM t", true],
  ["WITH a AS (SELECT 1 AS b) SELECT DISTINCT f(a, b) AS `start_date`, '<var_date>' AS x, FROM a;", true],
  ["SELECT * FROM t", false],
  ["SELECT 1 last, 2 AS start_date", false],
  ["SELECT AS VALUE t FROM t", false],
  ["SELECT 1 AS start_date |> EXTEND 2 AS last", false],
  ["SELECT 1 AS start_date; SELECT 2 AS last", false],
  ["SELECT 1 AS a FULL UNION ALL BY NAME SELECT 2 AS last", false],
])("the fields of a record from %s are known: %s", (sql, isKnown) => {
  const problems = problemsIn(`
    name: w
    parameters: { var_r: { type: record } }
    tasks:
      one: { function: bigquery.query, args: { sql: "${sql}", to_parameter: var_r } }
      many: { function: bigquery.query, args: { sql: "${sql}" } }
      each:
        function: flow.loop
        args: { table: <var_many_output>, as: var_row }
        tasks:
          use: { function: bigquery.query, args: { sql: "SELECT :var_r[last], :var_row[last], :var_r[1]" } }
  `);
  expect(problems).toEqual(isKnown ? Array(2).fill(expect.stringContaining('has no field "last"')) : []);
});

test("a jump may leave a loop but not enter one", () => {
  const workflow = (inner, outer) => `
    name: w
    tasks:
      each:
        function: flow.loop
        args: { items: [1] }
        tasks:
          inside: { function: flow.goto, args: { cases: [{ when: true, jump: ${inner} }] } }
      after: { function: flow.goto, args: { cases: [{ when: false, jump: ${outer} }] } }
  `;
  expect(problemsIn(workflow("after", "each"))).toEqual([]);
  expect(problemsIn(workflow("after", "inside"))).toEqual([
    expect.stringContaining("w.yml:8: A jump cannot reach inside"),
  ]);
});

test("a call is held to its child's parameters, and a SQL file's problem is placed in that file", () => {
  const files = {
    "workflows/parent.yml": `
      name: parent
      tasks:
        call:
          function: flow.execute_workflow
          args:
            workflow: child
            arguments: { var_mont: 1, var_month: 13 }
    `,
    "workflows/child.yml": `
      name: child
      parameters:
        var_month: { pattern: "0[1-9]|1[0-2]" }
      tasks:
        a: { function: bigquery.query, args: { sql_file: a.sql } }
    `,
    "workflows/a.sql": "SELECT 1\nFROM <var_table>",
  };
  expect(problemsIn(files)).toMatchInlineSnapshot(`
    [
      "a.sql:2: Unknown parameter var_table. Declare it under parameters.",
      "parent.yml:7: child has no parameter var_mont. Did you mean var_month?",
      "parent.yml:7: var_month cannot be "13". It must match 0[1-9]|1[0-2].",
    ]
  `);
});

test("a broken or doubled file stops only its own workflow", () => {
  const sound = (name) => `name: ${name}\ntasks: {}`;
  const library = libraryOf({
    "workflows/a.yml": sound("a"),
    "workflows/broken.yml": "name: [a",
    "dags/one.yml": sound("twin"),
    "dags/sub/two.yaml": sound("twin"),
  });
  expect(library.load("a").plan.name).toBe("a");
  expect(() => library.load("broken")).toThrow("not valid YAML");
  expect(() => library.load("twin")).toThrow(/one\.yml.*two\.yaml is also named twin/);
});

test("a declared type decides how text is read", () => {
  const { plan } = libraryOf({
    "workflows/w.yml": `
      name: w
      parameters:
        var_a: &text { type: string, value: 08 }
        var_b: { <<: *text, value: 1.50 }
        var_c: { type: string, value: no }
        var_d: { type: number, value: 9007199254740993 }
        var_e: { type: number, value: 0.10 }
        var_f: { type: date, value: 20160229 }
        var_g: { type: boolean, value: "TRUE" }
      tasks: {}
    `,
  }).load("w");
  expect([...plan.parameters.values()].map(({ value }) => `${value.type.kind} ${value.cell}`)).toEqual([
    "STRING 08",
    "STRING 1.50",
    "STRING no",
    "INT64 9007199254740993",
    "NUMERIC 0.1",
    "DATE 2016-02-29",
    "BOOL true",
  ]);
});

test("alias bombs, loops and deep nesting are refused", () => {
  const levels = Array.from({ length: 30 }, (_, n) => `l${n + 1}: &l${n + 1} [${Array(9).fill(`*l${n}`)}]`);
  expect(problemsIn(["l0: &l0 x", ...levels].join("\n"))).toEqual([
    expect.stringContaining("aliases expanded"),
  ]);
  expect(problemsIn("a: &a [*a]")).toEqual([expect.stringContaining("levels deep")]);
  expect(problemsIn("a: &a {<<: *a}")).toEqual([expect.stringContaining("levels deep")]);
  expect(problemsIn(`a: ${"[".repeat(50_000)}${"]".repeat(50_000)}`)).toEqual([
    expect.stringContaining("levels deep"),
  ]);
});

test("a damaged file gives problems, never a crash", () => {
  const source = dedent(`
    name: w
    parameters:
      var_r: { type: record, value: { a: [1, 2] } }
      var_s: { choices: [a, b], value: a }
    tasks:
      each:
        function: flow.loop
        retry: { attempts: 2, delay: 1s }
        args: { items: [{ a: 1 }, { a: x }], as: var_r }
        tasks:
          q: { function: bigquery.query, args: { sql: "SELECT '<var_r[a]>' FROM <var_s>", cluster_by: [a], to_table: d.t } }
          g: { function: flow.goto, args: { cases: [{ when: { value: <var_s>, in: [a] }, jump: each }] } }
  `);
  expect(problemsIn(source)).toEqual([]);
  const edit = fc.tuple(
    fc.nat(source.length),
    fc.nat(12),
    fc.constantFrom("", "[]", "{}", "~", "\n", "*x", "!Py ", "'", "? ", "- "),
  );
  fc.assert(
    fc.property(edit, ([at, length, text]) => {
      for (const problem of problemsIn(source.slice(0, at) + text + source.slice(at + length))) {
        expect(problem).toMatch(/^w\.yml:\d+: \S.*\S$/s);
      }
    }),
    { seed: 5, numRuns: process.env.SQUALL_LONG ? 6000 : 200 },
  );
});
