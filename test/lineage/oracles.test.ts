import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readCases, SETS } from "../../scripts/conformance/cases.ts";
import { SqlError } from "../../src/googlesql/errors.ts";
import { parseQuery } from "../../src/googlesql/parse/index.ts";
import { translateQuery } from "../../src/googlesql/translate.ts";
import { localSql } from "../googlesql/local-sql.ts";
import { hasShared, sharedPath } from "../support/shared.ts";
import { Definitions, spell } from "./tracing.ts";

const LONG = process.env.SQUALL_LONG === "1";
const TABLES = ["t0", "t1", "t2"];
const COLUMNS = ["a", "b", "c"];
const SETUP = TABLES.map((name) => `CREATE TABLE ds.${name} (a INT64, b INT64, c INT64);`).join("");

/** Each shape makes a query with the columns a, b and c out of two such, `$1` and `$2`. `x`, `y` and `z` are any order of them. */
const SHAPES = [
  "SELECT x AS a, y + z AS b, 1 AS c FROM $1",
  "SELECT x AS a, y AS b, y AS c FROM $1 WHERE z > 0",
  "SELECT * REPLACE (x AS y) FROM $1",
  "SELECT * FROM (SELECT * EXCEPT (c), a AS c FROM $1)",
  "SELECT l.x AS a, r.y AS b, r.x AS c FROM $1 l LEFT JOIN $2 r ON l.y = r.z",
  "SELECT x AS a, l.y AS b, r.z AS c FROM $1 l FULL JOIN $2 r USING (x)",
  "SELECT x + 0 AS a, SUM(y) AS b, COUNT(*) AS c FROM $1 GROUP BY 1",
  "SELECT DISTINCT x AS a, y AS b, 0 AS c FROM $1",
  "SELECT * FROM $1 UNION ALL SELECT x, y, z FROM $2",
  "SELECT * FROM $1 EXCEPT DISTINCT SELECT x, y, 1 FROM $2",
  "SELECT x AS a, 0 AS b, 0 AS c FROM $1 INTERSECT DISTINCT SELECT y, 0, 0 FROM $2",
  "WITH w AS (SELECT * FROM $1) SELECT l.x AS a, r.y AS b, 0 AS c FROM w l JOIN w r ON l.z = r.z",
  "SELECT l.x AS a, (SELECT MAX(r.y) FROM $2 r WHERE r.z = l.y) AS b, 0 AS c FROM $1 l",
  "SELECT l.x AS a, IF(EXISTS(SELECT r.x FROM $2 r WHERE r.y > l.z), 1, 0) AS b, 0 AS c FROM $1 l",
  "SELECT * FROM $1 l WHERE l.x IN (SELECT r.y FROM $2 r)",
  "SELECT x AS a, SUM(y) OVER (PARTITION BY z) AS b, 0 AS c FROM $1",
  "SELECT * FROM $1 QUALIFY RANK() OVER (ORDER BY x) = 1",
  "SELECT l.x AS a, l.x AS b, 0 AS c FROM $1 l ORDER BY l.y, l.x LIMIT 2",
  "SELECT s.p AS a, s.q.r AS b, 0 AS c FROM (SELECT STRUCT(x AS p, STRUCT(y AS r, z AS u) AS q) AS s FROM $1)",
  "SELECT e.p AS a, i AS b, 0 AS c FROM $1, UNNEST([STRUCT(x AS p, y AS q), (z, 1)]) e WITH OFFSET i",
  "SELECT x AS a, e AS b, 0 AS c FROM $1, UNNEST(GENERATE_ARRAY(1, MOD(y, 3))) e",
  "SELECT m.x AS a, m.y AS b, 0 AS c FROM (SELECT ARRAY_AGG(l ORDER BY x, y LIMIT 1)[OFFSET(0)] AS m FROM $1 l)",
  "SELECT z AS a, one AS b, two AS c FROM $1 PIVOT (SUM(x) FOR y IN (1 AS one, 2 AS two))",
  "SELECT z AS a, v AS b, n AS c FROM $1 UNPIVOT (v FOR n IN (x AS 1, y AS 2))",
  "SELECT WITH(p AS x + 1, q AS y, p * 2) AS a, z AS b, 0 AS c FROM $1",
  "FROM $1 |> SET x = y + 1 |> WHERE z < 3 |> SELECT a, b, c",
];

/** Each changes the table `w`, with the help of `$1`. */
const CHANGES = [
  "INSERT w (x, y) SELECT z, y FROM $1",
  "DELETE w WHERE x IN (SELECT r.y FROM $1 r)",
  "UPDATE w SET x = y + 1 WHERE z > 1",
  "UPDATE w SET x = r.v FROM (SELECT y + 0 AS k, MAX(z) AS v FROM $1 GROUP BY 1) r WHERE r.k = w.y",
  `MERGE w USING (SELECT x + 0 AS k, MAX(y) AS v, MAX(z) AS u FROM $1 GROUP BY 1) r ON r.k = w.z
    WHEN MATCHED AND u > 1 THEN UPDATE SET x = v WHEN MATCHED THEN UPDATE SET y = 7`,
  "MERGE w USING $1 r ON r.x = w.y WHEN NOT MATCHED THEN INSERT (z) VALUES (r.z)",
  "BEGIN DECLARE v DEFAULT (SELECT MAX(x) FROM $1 WHERE y > 0); UPDATE w SET z = v WHERE TRUE; END",
  "IF (SELECT MOD(SUM(x), 2) FROM $1) = 0 THEN UPDATE w SET y = z WHERE TRUE; END IF",
];

const ORDERS = ["abc", "acb", "bac", "bca", "cab", "cba"];

const filled = (shapes, ...inputs) =>
  fc
    .tuple(fc.constantFrom(...shapes), fc.constantFrom(...ORDERS), ...inputs)
    .map(([shape, order, ...given]) =>
      shape
        .replace(/\b[xyz]\b/g, (name) => order["xyz".indexOf(name)])
        .replace(/\$(\d)/g, (_, n) => given[n - 1]),
    );

function relation(depth) {
  const table = fc.constantFrom(...TABLES.map((name) => `ds.${name}`));
  if (depth === 0) return table;
  return filled(SHAPES, relation(depth - 1), fc.oneof(table, relation(depth - 1))).map((sql) => `(${sql})`);
}

const withColumns = (texts, numRuns) =>
  fc.sample(fc.tuple(texts, fc.constantFrom(...COLUMNS)), { seed: 9, numRuns });

const CELLS = fc.sample(fc.constantFrom("NULL", "0", "1", "1", "2", "2", "3"), { seed: 9, numRuns: 997 });

/** The SQL with rows in place of each table. They differ by `seed`, and in the columns that are changed. */
const withRows = (sql, seed, isChanged) =>
  sql.replace(/ds\.t(\d)/g, (_, t) => {
    const cell = (row, name, c) =>
      CELLS[(seed * 61 + t * 18 + row * 3 + c + (isChanged(`t${t}.${name}`) ? 500 : 0)) % CELLS.length];
    const values = [0, 1, 2, 3, 4, 5].map((row) => `(${COLUMNS.map((name, c) => cell(row, name, c))})`);
    return `(SELECT * FROM UNNEST(ARRAY<STRUCT<a INT64, b INT64, c INT64>>[${values}]))`;
  });

/** The columns that the lineage calls unused, and whose loss the binder refuses all the same. */
function wronglyUnused(definitions, sql) {
  const { links, named, reads } = definitions.trace(sql);
  const used = new Set([...links.map(({ from }) => from), ...named].map(spell));
  const query = parseQuery(sql);
  return reads
    .filter(({ view, columns }) => !view && columns.length > 1)
    .flatMap(({ name, columns }) => columns.map((column) => spell({ holder: name, column: column.name })))
    .filter((name) => !used.has(name) && !definitions.bindsWithout(query, ...name.split(".")));
}

describe("generated SQL", () => {
  const definitions = new Definitions(SETUP);
  const { rows } = localSql();

  test("can lose a column that is said to be unused", () => {
    for (const [from, column] of withColumns(relation(3), LONG ? 5000 : 150)) {
      const sql = `SELECT ${column} FROM ${from}`;
      expect(wronglyUnused(definitions, sql), sql).toEqual([]);
    }
  }, 600_000);

  const queries = relation(2).map((from) => `SELECT ? FROM ${from}`);
  const scripts = filled(CHANGES, relation(1)).map(
    (change) => `CREATE TEMP TABLE w AS SELECT * FROM ds.t0; ${change}; SELECT ? FROM w`,
  );

  test.each([
    ["query", queries, LONG ? 2000 : 25],
    ["script", scripts, LONG ? 300 : 10],
  ])(
    "gives the same column from a %s when all outside its lineage changes",
    async (_, texts, count) => {
      let showsChange = false;
      for (const [seed, [text, column]] of withColumns(texts, count).entries()) {
        const { links } = definitions.trace(text.replace("?", "*"));
        const claimed = new Set(
          links.filter(({ to }) => (to.column ?? column) === column).map(({ from }) => spell(from)),
        );
        const sql = `${text.replace("?", column)} ORDER BY 1`;
        const run = (isChanged) => rows(withRows(sql, seed, isChanged));
        const before = await run(() => false);
        expect(await run((name) => !claimed.has(name)), sql).toBe(before);
        showsChange ||= (await run((name) => claimed.has(name))) !== before;
      }
      expect(showsChange).toBe(true);
    },
    600_000,
  );
});

/** What the case's query needs, unless it is not one query that binds. */
function definitionsFor(setup, sql) {
  try {
    const definitions = new Definitions(setup);
    translateQuery(parseQuery(sql), definitions.catalog);
    return definitions;
  } catch (error) {
    if (error instanceof SqlError) return undefined;
    throw error;
  }
}

describe.runIf(LONG && hasShared)("the conformance queries", () => {
  test("are all traced, and can lose the columns that are said to be unused", () => {
    let traced = 0;
    for (const each of SETS.flatMap((set) => readCases(sharedPath("cases", "googlesql"), set))) {
      const [setup, sql] = [each.setup, each.sql].map((text) => text?.replace(/\$\{DATASET\w*\}/g, "ds"));
      const definitions = definitionsFor(setup, sql);
      if (!definitions) continue;
      expect(wronglyUnused(definitions, sql), sql).toEqual([]);
      traced++;
    }
    expect(traced).toBeGreaterThan(1000);
  }, 120_000);
});
