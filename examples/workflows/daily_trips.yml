# yaml-language-server: $schema=../../schema/workflow.schema.json
name: daily_trips
description: Rebuild yesterday's trips per station, and the two days before for late rows.
schedule_interval: 0 6 * * *
timezone: America/Los_Angeles

parameters:
  var_days: { type: number, value: 3, description: How many days to rebuild. }

tasks:
  # The interval comes from the tick and not the clock, so a late run and a backfill get the right days.
  days:
    function: bigquery.query
    args:
      sql: |
        SELECT day, FORMAT_DATE('%Y%m%d', day) AS partition_id
        FROM UNNEST(GENERATE_DATE_ARRAY(
          DATE_SUB(DATE(:var_interval_start, :var_timezone), INTERVAL :var_days - 1 DAY),
          DATE(:var_interval_start, :var_timezone))) AS day
        ORDER BY day

  each_day:
    function: flow.loop
    args: { table: <var_days_output>, as: var_one }
    tasks:
      replace_partition:
        function: bigquery.query
        args:
          sql: |
            SELECT DATE(start_date) AS day, start_station_name AS station, COUNT(*) AS trips
            FROM `bigquery-public-data.san_francisco.bikeshare_trips`
            WHERE DATE(start_date) = :var_one[day]
            GROUP BY day, station
          to_table: reports.daily_trips$<var_one[partition_id]>
          write: overwrite
          partition_by: day
          cluster_by: station

tests:
  - name: rebuilds three days and leaves the older ones alone
    execution_date: 2016-02-16T06:00
    tables:
      bigquery-public-data:san_francisco.bikeshare_trips:
        - { start_date: 2016-02-12 10:00:00, start_station_name: Market St }
        - { start_date: 2016-02-13 10:00:00, start_station_name: Market St }
        - { start_date: 2016-02-15 08:00:00, start_station_name: Market St }
        - { start_date: 2016-02-15 17:30:00, start_station_name: Market St }
        - { start_date: 2016-02-16 01:00:00, start_station_name: Market St }
      reports.daily_trips:
        partition_by: day
        cluster_by: station
        rows:
          - { day: 2016-02-12, station: Market St, trips: 70 }
          - { day: 2016-02-14, station: Market St, trips: 80 }
          - { day: 2016-02-15, station: Market St, trips: 90 }
    expect:
      tables:
        reports.daily_trips:
          - { day: 2016-02-12, station: Market St, trips: 70 }
          - { day: 2016-02-13, station: Market St, trips: 1 }
          - { day: 2016-02-15, station: Market St, trips: 2 }
