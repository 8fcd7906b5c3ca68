about: A Go consumer is killed after its write and before its answer, and its successor gets the message again.
client: go
broker:
  transactionTimeOut: 2000
  transactionCheckInterval: 4000
  transactionCheckMax: 3
schema: shop.sql
app: shop.star
services:
  orders:
    producer: {group: pg-order, topic: order-created}
  shipping:
    consumers:
      - {group: cg-ship, topic: order-created, consume: consume_slowly}
workload: {service: orders, requests: 1, start: 4s}
timing: {scan_phase: 1500ms}
faults:
  script:
    - {do: kill, target: shipping, at: consumed, after: 1s, restart: 2s}
allow: [duplicate-effect]
