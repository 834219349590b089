# yaml-language-server: $schema=../../schema/workflow.schema.json
name: partner_file
description: Load a partner's trips when the file arrives. It may come twice, or corrected.
timezone: America/Los_Angeles

triggers:
  arrival:
    storage: gs://inbox/trips/*.csv
    parameters: { var_file: uri }

alerts:
  email: [data-team@example.com]
  expect_by: 0 9 * * *

parameters:
  var_file: { type: string, value: gs://inbox/trips/monday.csv }

tasks:
  # The copy is what is loaded, so the archive holds exactly what went into the table.
  archive:
    function: storage.copy
    args:
      uri: <var_file>
      to_uri: gs://archive/trips/<var_date>_<var_runId>/

  # A bad row stops the load with its line, and nothing is loaded.
  stage:
    function: bigquery.load
    args:
      uri: <var_archive_output>
      table: staging.partner_trips
      write: overwrite
      schema:
        { trip_id: INT64, start_date: TIMESTAMP, start_station: STRING, bike_number: INT64, zip_code: STRING }
      date_order: mdy

  merge:
    function: bigquery.query
    args:
      sql: |
        CREATE TABLE IF NOT EXISTS reports.partner_trips (
          trip_id INT64, started_at TIMESTAMP, station STRING, bike INT64, zip_code STRING);

        MERGE reports.partner_trips AS known
        USING (
          SELECT DISTINCT trip_id, start_date AS started_at, start_station AS station, bike_number AS bike, zip_code
          FROM staging.partner_trips) AS delivered
        ON known.trip_id = delivered.trip_id
        WHEN MATCHED THEN UPDATE SET
          started_at = delivered.started_at, station = delivered.station, bike = delivered.bike,
          zip_code = delivered.zip_code
        WHEN NOT MATCHED THEN INSERT ROW;

tests:
  - name: a corrected delivery updates one trip and adds another, once
    execution_date: 2016-02-02T08:00
    tables:
      reports.partner_trips:
        - { trip_id: 9000, started_at: 2016-01-31 07:00:00, station: Market St, bike: 5, zip_code: "94107" }
        - { trip_id: 9001, started_at: 2016-02-01 08:05:00, station: Wrong St, bike: 17, zip_code: "02134" }
    files:
      gs://inbox/trips/monday.csv: |
        Trip ID,Start Date,Start Station,Bike #,Zip Code
        9001,2/1/2016 8:05,Market St,17,02134
        9002,2/1/2016 9:40,Ferry Building,230,94107
        9002,2/1/2016 9:40,Ferry Building,230,94107
    expect:
      tables:
        reports.partner_trips:
          - { trip_id: 9000, started_at: 2016-01-31 07:00:00, station: Market St, zip_code: 94107 }
          - { trip_id: 9001, started_at: 2016-02-01 08:05:00, station: Market St, zip_code: 02134 }
          - { trip_id: 9002, started_at: 2016-02-01 09:40:00, station: Ferry Building, zip_code: 94107 }
      files:
        gs://archive/trips/20160202_1/monday.csv: { contains: Ferry Building }

  - name: a bad row loads nothing
    files:
      gs://inbox/trips/monday.csv: |
        Trip ID,Start Date,Start Station,Bike #,Zip Code
        9001,2/1/2016 8:05,Market St,seventeen,02134
    expect:
      failure: { task: stage, message: seventeen }
      tables:
        reports.partner_trips: absent
