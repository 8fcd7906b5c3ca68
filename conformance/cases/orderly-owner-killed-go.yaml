about: A Go orderly consumer is killed. Its successor waits for the lock to expire, for its next rebalance, and 3s more.
client: go
broker:
  transactionCheckInterval: 4000
schema: shop.sql
app: delivery.star
services:
  orders:
    producer: {group: pg-order, topic: order-created, transactional: false}
  shipping:
    consumers:
      - {group: cg-ship, topic: order-created, orderly: true, consume: consume_slowly}
workload: {service: orders, requests: 1, start: 6s, run: send}
timing: {scan_phase: 1500ms}
faults:
  script:
    - {do: kill, target: shipping, at: consumed, after: 1s, restart: 2s}
