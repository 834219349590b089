# yaml-language-server: $schema=../../schema/workflow.schema.json
name: pull_orders
description: Fetch the orders that changed since the last run from a paged API, and upsert them.
schedule_interval: "@hourly"

parameters:
  # It receives a result, so it is kept for the next run, but only once this one has succeeded.
  var_since: { type: string, value: "2016-01-01T00:00:00Z" }

tasks:
  prepare:
    function: bigquery.query
    args:
      sql: |
        CREATE TABLE IF NOT EXISTS reports.orders (id INT64, customer STRING, total NUMERIC, updated_at TIMESTAMP);
        CREATE OR REPLACE TABLE staging.orders LIKE reports.orders;

  fetch:
    function: http.request
    args:
      connection: shop
      url: /orders
      query: { updated_since: <var_since> }
      pick: orders
      paging: { cursor: next_cursor, max_pages: 500 }

  # Each page is loaded before the next is fetched, and a resume goes on from the page that it had reached.
  stage:
    function: bigquery.load
    input: fetch
    args: { table: staging.orders }

  upsert:
    function: bigquery.query
    args:
      sql: |
        MERGE reports.orders AS known
        USING (
          SELECT * FROM staging.orders
          QUALIFY ROW_NUMBER() OVER (PARTITION BY id ORDER BY updated_at DESC) = 1) AS fetched
        ON known.id = fetched.id
        WHEN MATCHED THEN UPDATE SET customer = fetched.customer, total = fetched.total, updated_at = fetched.updated_at
        WHEN NOT MATCHED THEN INSERT ROW

  move_watermark:
    function: bigquery.query
    args:
      sql: SELECT IFNULL(FORMAT_TIMESTAMP('%FT%TZ', MAX(updated_at)), :var_since) FROM reports.orders
      to_parameter: var_since

tests:
  - name: upserts every page and moves the watermark
    kept: { var_since: "2016-02-01T00:00:00Z" }
    tables:
      reports.orders:
        schema: { id: INT64, customer: STRING, total: NUMERIC, updated_at: TIMESTAMP }
        rows:
          - { id: 9007199254740993, customer: Customer 1, total: 10, updated_at: 2016-02-01 00:00:00 }
    http:
      - url: /orders
        body:
          orders:
            - { id: 9007199254740993, customer: Customer 1, total: 12.50, updated_at: "2016-02-02T09:00:00Z" }
            - { id: 9007199254740994, customer: Customer 2, total: 5.95, updated_at: "2016-02-02T10:00:00Z" }
          next_cursor: page2
      - url: /orders?cursor=page2
        body:
          orders:
            - { id: 9007199254740994, customer: Customer 2, total: 6.95, updated_at: "2016-02-02T11:00:00Z" }
          next_cursor: null
    expect:
      tables:
        reports.orders:
          - { id: 9007199254740993, total: 12.50 }
          - { id: 9007199254740994, total: 6.95 }
      requests:
        - url: /orders?updated_since=2016-02-01T00:00:00Z
        - url: /orders?updated_since=2016-02-01T00:00:00Z&cursor=page2
      parameters: { var_since: "2016-02-02T11:00:00Z" }

  - name: writes nothing when the shop is down
    http:
      - { url: /orders, status: 503 }
    expect:
      failure: { task: fetch, message: answered 503 }
      tables:
        reports.orders: []
