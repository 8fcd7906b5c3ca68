about: The Go client retries a half whose reply was lost, and both halves are delivered.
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
      - {group: cg-ship, topic: order-created}
workload: {service: orders, requests: 1, start: 29s}
timing: {scan_phase: 1500ms}
faults:
  script:
    - {do: lose-send-reply, target: orders}
allow: [duplicate-effect]
