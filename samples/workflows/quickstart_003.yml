# yaml-language-server: $schema=../schema/workflow.schema.json
name: quickstart_003
description: Run quickstart_002 for each of the first three months of 2016.

parameters:
  var_iterate_month: { type: record }

tasks:
  get_months:
    function: bigquery.query
    args:
      sql: SELECT FORMAT('%02d', number) AS month FROM UNNEST(GENERATE_ARRAY(1, 3)) AS number ORDER BY month

  for_each_month:
    function: flow.loop
    args:
      table: <var_get_months_output>
      as: var_iterate_month
    tasks:
      get_data_for_month:
        function: flow.execute_workflow
        args:
          workflow: quickstart_002
          arguments:
            var_reporting_year: 2016
            var_reporting_month: <var_iterate_month[month]>
            var_destination_table: myProject:myDataset.topCandidates
            var_destination_storage: myBucket/topCandidates

tests:
  - name: reports January to March, and no later month
    tables:
      bigquery-public-data:fec.cn16:
        - { cand_name: CANDIDATE A, cand_office: P, cand_pcc: C1 }
      bigquery-public-data:fec.indiv16:
        - { cmte_id: C1, transaction_dt: 2016-01-31, transaction_amt: 10 }
        - { cmte_id: C1, transaction_dt: 2016-03-01, transaction_amt: 30 }
        - { cmte_id: C1, transaction_dt: 2016-04-01, transaction_amt: 40 }
    expect:
      tables:
        myDataset.topCandidates_201601: [{ amount: 10 }]
        myDataset.topCandidates_201602: []
        myDataset.topCandidates_201603: [{ amount: 30 }]
        myDataset.topCandidates_201604: absent
      files:
        gs://myBucket/topCandidates_201603.csv: [{ cand_name: CANDIDATE A, donations: 1, amount: 30 }]
