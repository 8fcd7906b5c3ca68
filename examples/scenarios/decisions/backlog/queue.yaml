about: The queue of the one check thread can hold the whole burst.
schema: schema.sql
preload:
  - {table: orders, rows: 1000000, columns: {id: "old-{n}", tx: "tx-{n}"}}
services:
  orders:
    producer:
      group: pg-order
      topic: order-created
      checkRequestHoldMax: 5000
  shipping:
    consumer: {group: cg-ship, topic: order-created}
workload: {service: orders, requests: 3000, every: 1ms}
app: app.star
timing: {scan_phase: 15s}
faults: {random: none}
