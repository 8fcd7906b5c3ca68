about: Sixteen threads answer checks.
schema: schema.sql
preload:
  - {table: orders, rows: 1000000, columns: {id: "old-{n}", tx: "tx-{n}"}}
services:
  orders:
    producer:
      group: pg-order
      topic: order-created
      checkThreadPoolMinSize: 16
      checkThreadPoolMaxSize: 16
  shipping:
    consumer: {group: cg-ship, topic: order-created}
workload: {service: orders, requests: 3000, every: 1ms}
app: app.star
timing: {scan_phase: 15s}
faults: {random: none}
expect: [{kind: lost-message, cause: check-backlog}]
