# yaml-language-server: $schema=../../schema/workflow.schema.json
name: station_reports
description: One report for each station. After a failure, a resume does only those that are left.

parameters:
  var_deliver_to:
    { type: string, value: "", description: "An SFTP connection. With none, the files stay in the bucket." }

tasks:
  stations:
    function: bigquery.query
    args:
      sql: SELECT DISTINCT start_station_name AS name FROM `bigquery-public-data.san_francisco.bikeshare_trips` ORDER BY 1

  each_station:
    function: flow.loop
    args: { table: <var_stations_output>, as: var_row, concurrency: 4 }
    tasks:
      report:
        function: flow.execute_workflow
        args:
          workflow: station_report
          arguments:
            var_station: <var_row[name]>
          inherit: var_deliver_to

tests:
  - name: writes one file for each station, whatever its name, and delivers none
    tables:
      bigquery-public-data:san_francisco.bikeshare_trips:
        - { start_station_name: Market St, start_date: 2016-02-01 08:00:00 }
        - { start_station_name: Market St, start_date: 2016-02-01 09:00:00 }
        - { start_station_name: 5th / Howard, start_date: 2016-02-01 09:00:00 }
    expect:
      files:
        gs://reports/stations/Market St.csv: [{ day: 2016-02-01, trips: 2 }]
        gs://reports/stations/5th %2F Howard.csv: [{ day: 2016-02-01, trips: 1 }]
        clients:*: absent
