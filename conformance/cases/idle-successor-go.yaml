about: A restarted Go producer that sends nothing is never checked.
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
workload: {service: orders, requests: 1, start: 3s}
timing: {scan_phase: 1500ms}
faults:
  script:
    - {do: kill, target: orders, at: local-commit, restart: 1s}
allow: [lost-message]
