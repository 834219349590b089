# yaml-language-server: $schema=../../schema/workflow.schema.json
name: monthly_ranking
description: Mail finance last month's top candidates, as a table and as a CSV.
schedule_interval: 0 7 1 * *

parameters:
  var_finance: { type: string, value: finance@example.com }

tasks:
  month:
    function: script.run
    args:
      code: return var_interval_start.slice(0, 7)

  rank:
    function: bigquery.query
    args:
      sql: |
        SELECT candidate.cand_name AS candidate, COUNT(*) AS donations, ROUND(SUM(gift.transaction_amt), 2) AS amount
        FROM `bigquery-public-data.fec.indiv16` AS gift
        JOIN `bigquery-public-data.fec.cn16` AS candidate ON candidate.cand_pcc = gift.cmte_id
        WHERE candidate.cand_office = 'P' AND DATE_TRUNC(gift.transaction_dt, MONTH) = DATE(:var_interval_start)
        GROUP BY 1
        ORDER BY amount DESC, 1

  mail_finance:
    function: email.send
    args:
      to: <var_finance>
      subject: Top candidates in <var_month_output>
      text: These candidates received the most in <var_month_output>. The whole list is attached.
      table: <var_rank_output>
      max_rows: 20
      attachments:
        - { table: <var_rank_output>, name: ranking_<var_month_output>.csv }
      link_folder: gs://reports/too_large_to_mail/
      if_empty: fail

tests:
  - name: mails last month's ranking by amount
    execution_date: 2016-03-01T07:00
    tables: &donations
      bigquery-public-data:fec.cn16:
        - { cand_name: CANDIDATE A, cand_office: P, cand_pcc: C1 }
        - { cand_name: CANDIDATE B, cand_office: P, cand_pcc: C2 }
        - { cand_name: SENATE CANDIDATE, cand_office: S, cand_pcc: C3 }
      bigquery-public-data:fec.indiv16:
        - { cmte_id: C1, transaction_dt: 2016-02-01, transaction_amt: 10 }
        - { cmte_id: C1, transaction_dt: 2016-02-29, transaction_amt: 25 }
        - { cmte_id: C1, transaction_dt: 2016-03-01, transaction_amt: 900 }
        - { cmte_id: C2, transaction_dt: 2016-02-15, transaction_amt: 500 }
        - { cmte_id: C3, transaction_dt: 2016-02-15, transaction_amt: 700 }
    expect:
      mail:
        - to: finance@example.com
          subject: Top candidates in 2016-02
          contains: CANDIDATE B
          attachments:
            ranking_2016-02.csv:
              ordered: true
              rows:
                - { candidate: CANDIDATE B, donations: 1, amount: 500 }
                - { candidate: CANDIDATE A, donations: 2, amount: 35 }

  - name: fails rather than mail an empty ranking
    execution_date: 2016-06-01T07:00
    tables: *donations
    expect:
      failure: { task: mail_finance, message: no rows }
      mail: []
