about: The broker scans every 5 seconds instead of every 30.
broker: {transactionCheckInterval: 5000}
schema: schema.sql
preload:
  - {table: orders, rows: 1000000, columns: {id: "old-{n}", tx: "tx-{n}"}}
services:
  orders:
    producer:
      group: pg-order
      topic: order-created
  shipping:
    consumer: {group: cg-ship, topic: order-created}
workload: {service: orders, requests: 3000, every: 1ms}
app: app.star
timing: {scan_phase: 15s}
faults: {random: none}
expect: [{kind: lost-message, cause: check-backlog}]
