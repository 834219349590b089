# yaml-language-server: $schema=../schema/workflow.schema.json
name: audit_tables
description: Count the rows and keys of each table in a list, with one SQL template.

# Both variables come from the files in variables/, which `squall init` has loaded.
tasks:
  tables:
    function: typhoon.flow_control.branch
    args:
      branches: !Var audited_tables

  audit:
    input: tables
    function: bigquery.query
    args:
      sql: !Py typhoon.templates.render($VARIABLE.audit_query, audited_at=$DAG_CONTEXT.execution_time, **$BATCH)
      to_table: myProject:myDataset.tableAudit
      write: append

tests:
  - name: counts repeated and missing keys
    execution_date: 2016-03-01T06:00
    variables:
      audited_tables: [{ table: shop.orders, key: id }]
    tables:
      shop.orders: [{ id: 1 }, { id: 1 }, { id: 1 }, { id: 2 }, { id: null }]
    expect:
      tables:
        myDataset.tableAudit:
          - { table_name: shop.orders, key_column: id, row_count: 5, distinct_keys: 2, missing_keys: 1 }
