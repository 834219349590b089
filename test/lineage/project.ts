/** Two workflows that share a table, over a seed file. Nothing has to have run. */
export const SALES = {
  "squall.yml": `
    project: shop
    environments:
      local:
        datasets: [raw, sales, finance]
        buckets: [reports]
        tables:
          raw.orders: data/orders.csv
          raw.customers: data/customers.csv`,
  "data/orders.csv": "order_id,customer_id,day,amount,status,note\n1,7,2016-02-29,12.5,paid,gift\n",
  "data/customers.csv": "customer_id,name,country\n7,Northern Mill,NO\n",
  "workflows/daily_sales.yml": `
    name: daily_sales
    tasks:
      summarise:
        function: bigquery.query
        args:
          to_table: sales.daily
          write: overwrite
          sql: |
            SELECT day, country, SUM(amount) AS revenue, COUNT(*) AS orders
            FROM raw.orders JOIN raw.customers USING (customer_id)
            WHERE status = 'paid'
            GROUP BY day, country`,
  "workflows/month_end.yml": `
    name: month_end
    tasks:
      total:
        function: bigquery.query
        args:
          to_table: finance.monthly
          write: overwrite
          sql: |
            SELECT DATE_TRUNC(day, MONTH) AS month, SUM(revenue) AS total, SUM(orders) AS orders
            FROM sales.daily GROUP BY month
      export:
        function: bigquery.export
        args:
          table: finance.monthly
          uri: gs://reports/monthly_<var_date>.csv`,
};
