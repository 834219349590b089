# yaml-language-server: $schema=../../schema/workflow.schema.json
name: station_report
description: Query, export and deliver one station's trips by day.

parameters:
  var_station: { type: string, required: true }
  var_deliver_to: { type: string, value: "" }

tasks:
  query:
    function: bigquery.query
    args:
      sql_file: sql/station_report.sql
      labels: { report: station }

  # A slash in a station's name becomes %2F, so each name is one file in this folder.
  export:
    function: bigquery.export
    args:
      table: <var_query_output>
      uri: gs://reports/stations/<var_station>.csv
      order_by: day

  has_somewhere_to_go:
    function: flow.goto
    args:
      cases:
        - when: { value: <var_deliver_to>, is_empty: true }
          exit: true

  deliver:
    function: ftp.upload
    args:
      connection: <var_deliver_to>
      uri: <var_export_output>
      path: reports/

tests:
  - name: delivers one station's trips by day
    parameters: { var_station: Market St, var_deliver_to: clients }
    tables:
      bigquery-public-data:san_francisco.bikeshare_trips:
        - { start_station_name: Market St, start_date: 2016-02-02 08:00:00, duration_sec: 100 }
        - { start_station_name: Market St, start_date: 2016-02-01 08:00:00, duration_sec: 600 }
        - { start_station_name: Market St, start_date: 2016-02-01 09:00:00, duration_sec: 300 }
        - { start_station_name: Ferry Building, start_date: 2016-02-01 09:00:00, duration_sec: 60 }
    expect:
      files:
        clients:reports/Market St.csv: |
          day,trips,average_minutes
          2016-02-01,2,7.5
          2016-02-02,1,1.7
