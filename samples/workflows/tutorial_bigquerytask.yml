# yaml-language-server: $schema=../schema/workflow.schema.json
name: tutorial_bigquerytask
description: Count bike share trips by the station where they began.

tasks:
  count_trips:
    function: bigquery.query
    args:
      sql: |
        SELECT start_station_name, COUNT(1) AS trips
        FROM `bigquery-public-data.san_francisco.bikeshare_trips`
        GROUP BY start_station_name
        ORDER BY start_station_name
      to_table: myProject:myDataset.trips_by_station
      write: overwrite

tests:
  - name: counts each station's trips, and those with no station
    tables:
      bigquery-public-data:san_francisco.bikeshare_trips:
        - { trip_id: 1, start_station_name: Market St, end_station_name: Ferry Building }
        - { trip_id: 2, start_station_name: Ferry Building, end_station_name: Ferry Building }
        - { trip_id: 3, start_station_name: Market St, end_station_name: Market St }
        - { trip_id: 4, start_station_name: null }
    expect:
      tables:
        myDataset.trips_by_station:
          - { start_station_name: Market St, trips: 2 }
          - { start_station_name: Ferry Building, trips: 1 }
          - { start_station_name: null, trips: 1 }
