import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { addDefinedConnection } from "../../src/app/settings/connections-file.ts";
import { projectWith } from "./commands.ts";

test("the file components carry CSV through a database and into archives", async () => {
  const { root, output, prepare } = projectWith({
    "files/in/a.csv": "k,n\na,1\nb,2\n",
    "files/in/b.csv": "k,n\nc,3\n",
    "connections.yml": `
      disk: { conn_type: local_storage, extra: { base_path: files } }
      db: { conn_type: sqlite, extra: { database: shop.db } }`,
    "dags/carry.yml": `
      name: carry
      tasks:
        load:
          component: typhoon.filesystem_to_db
          args: { filesystem_hook: !Hook disk, pattern: in/*.csv, db_hook: !Hook db, table_name: t }
        dump:
          component: typhoon.db_to_filesystem
          args:
            db_hook: !Hook db
            table_name: t
            filesystem_hook: !Hook disk
            path_template: out/{table}_{file_num}.csv
            batch_size: 2
        archive:
          component: typhoon.glob_compress_and_copy
          args:
            source_hook: !Hook disk
            destination_hook: !Hook disk
            pattern: out/*.csv
            destination_path: !Template "out/{{ source_filename }}.gz"
            compression: gzip`,
  });
  for (const id of ["disk", "db"]) await prepare((workspace) => addDefinedConnection(workspace, id));
  await output("run carry");
  expect(readdirSync(join(root, "files/out"))).toEqual(["t_1.csv", "t_1.csv.gz", "t_2.csv", "t_2.csv.gz"]);
  expect(gunzipSync(readFileSync(join(root, "files/out/t_2.csv.gz"))).toString()).toBe("index,k,n\n0,c,3\n");
});

test("db_to_snowflake clears, stages and copies each table", async () => {
  const { output, prepare } = projectWith({
    "connections.yml": `
      db: { conn_type: sqlite, extra: { database: shop.db } }
      snow: { conn_type: echodb }`,
    "dags/land.yml": `
      name: land
      schedule_interval: "@daily"
      tasks:
        make:
          function: typhoon.relational.execute_query
          args: { hook: !Hook db, query: CREATE TABLE "a b" AS SELECT 1 n }
        land:
          component: typhoon.db_to_snowflake
          args:
            { source_name: erp, source_hook: !Hook db, snowflake_hook: !Hook snow, source_tables: [a b], quote_tables: true }`,
  });
  for (const id of ["db", "snow"]) await prepare((workspace) => addDefinedConnection(workspace, id));
  const sent = await output("run land --execution-date 2021-03-05");
  expect(sent.match(/^ *(DELETE|WHERE|REMOVE|PUT|COPY|SELECT|FROM) .*/gm).map((line) => line.trim())).toEqual(
    [
      'DELETE FROM "a b"',
      "WHERE _interval_start = '2021-03-04 00:00:00' AND _interval_end = '2021-03-05 00:00:00';",
      "REMOVE @staging/a%20b/20210304T000000/",
      "PUT file://part1.json.gz @staging/a%20b/20210304T000000/ OVERWRITE = TRUE",
      'COPY INTO "a b" FROM (',
      "SELECT $1, '2021-03-04 00:00:00', '2021-03-05 00:00:00',",
      "FROM @staging/a%20b/20210304T000000/part1.json.gz",
    ],
  );
});

test("if asks its condition once a batch, and the demultiplexer routes by type", async () => {
  const { output } = projectWith({
    "dags/route.yml": `
      name: route
      tasks:
        messages:
          function: typhoon.flow_control.branch
          args: { branches: [{ type: SCHEMA }, { type: RECORD, n: 1 }, { type: RECORD, n: 2 }] }
        split: { input: messages, component: typhoon.singer_demultiplexer, args: { message: !Py $BATCH } }
        odd:
          input: split.record
          component: typhoon.if
          args: { data: !Py "$BATCH['n']", condition: !Py "lambda n: print('asked') or n % 2" }
        a: { input: odd.then, function: typhoon.debug.echo, args: { then: !Py $BATCH } }
        b: { input: odd.else, function: typhoon.debug.echo, args: { else: !Py $BATCH } }
        c: { input: odd.otherwise, function: typhoon.debug.echo, args: { otherwise: !Py $BATCH } }`,
  });
  expect(await output("dag run --dag-name route")).toBe(
    "asked\n** then = 1\nasked\n** else = 2\n** otherwise = 2\n",
  );
});
