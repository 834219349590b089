# yaml-language-server: $schema=../../schema/workflow.schema.json
name: publish_donations
description: Wait for last month's donations, check them, and only then replace the dashboard's table.
schedule_interval: 0 8 1 * *

alerts:
  webhook: <var_chat_url>
  late_after: 3h

parameters:
  var_chat_url: { type: secret, description: A chat channel's incoming webhook. }

tasks:
  upstream:
    function: flow.wait
    args:
      sql: |
        SELECT COUNT(*) FROM `bigquery-public-data.fec.indiv16`
        WHERE transaction_dt >= DATE_SUB(DATE(:var_interval_end), INTERVAL 3 DAY)
      every: 5m
      timeout: 2h

  build:
    function: bigquery.query
    args:
      sql: |
        SELECT gift.cmte_id, candidate.cand_name, gift.transaction_dt, gift.transaction_amt
        FROM `bigquery-public-data.fec.indiv16` AS gift
        LEFT JOIN (
          SELECT cand_pcc, MIN(cand_name) AS cand_name FROM `bigquery-public-data.fec.cn16` GROUP BY 1
        ) AS candidate ON candidate.cand_pcc = gift.cmte_id
        WHERE DATE_TRUNC(gift.transaction_dt, MONTH) = DATE(:var_interval_start)

  few_large_refunds:
    function: bigquery.assert
    args:
      sql: SELECT * FROM <var_build_output> WHERE transaction_amt < -2700
      message: Some refunds are over the limit for one donation.
      severity: warning

  all_have_a_candidate:
    function: bigquery.assert
    args:
      sql: SELECT * FROM <var_build_output> WHERE cand_name IS NULL
      message: Some contributions match no candidate.

  publish:
    function: bigquery.copy
    args: { table: <var_build_output>, to_table: reports.dashboard_donations, write: overwrite }

on_failure:
  tell_the_team:
    function: email.send
    args:
      to: data-team@example.com
      subject: The donations dashboard was not refreshed
      text: |
        It still shows the month before.

        <var_upstream_failure_message><var_build_failure_message><var_all_have_a_candidate_failure_message>

tests:
  - name: publishes last month's donations with their candidates
    execution_date: 2016-03-01T08:00
    tables:
      bigquery-public-data:fec.cn16: &candidates
        - { cand_name: CANDIDATE A, cand_pcc: C1 }
        - { cand_name: CANDIDATE A AGAIN, cand_pcc: C1 }
      bigquery-public-data:fec.indiv16:
        - { cmte_id: C1, transaction_dt: 2016-01-31, transaction_amt: 10 }
        - { cmte_id: C1, transaction_dt: 2016-02-29, transaction_amt: 25 }
    expect:
      tables:
        reports.dashboard_donations:
          - { cand_name: CANDIDATE A, transaction_dt: 2016-02-29, transaction_amt: 25 }
      mail: []

  - name: keeps the old table, and tells the team, when a donation has no candidate
    execution_date: 2016-03-01T08:00
    tables:
      bigquery-public-data:fec.cn16: *candidates
      bigquery-public-data:fec.indiv16: [{ cmte_id: C9, transaction_dt: 2016-02-29, transaction_amt: 25 }]
      reports.dashboard_donations: &january [{ cand_name: CANDIDATE A, transaction_dt: 2016-01-31 }]
    expect:
      failure: { task: all_have_a_candidate }
      tables:
        reports.dashboard_donations: *january
      mail:
        - { to: data-team@example.com, contains: [match no candidate, C9] }

  - name: gives up when the month's last days never come
    execution_date: 2016-03-01T08:00
    tables:
      bigquery-public-data:fec.indiv16: [{ cmte_id: C1, transaction_dt: 2016-02-20, transaction_amt: 25 }]
    expect:
      failure: { task: upstream, message: timed out }
      mail:
        - { subject: The donations dashboard was not refreshed }
