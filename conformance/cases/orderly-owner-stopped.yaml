about: An orderly consumer that stops cleanly unlocks its queues under a running listener, and its successor begins at once.
broker:
  transactionCheckInterval: 4000
schema: shop.sql
app: delivery.star
services:
  orders:
    producer: {group: pg-order, topic: order-created, transactional: false}
  shipping:
    consumers:
      - {group: cg-ship, topic: order-created, orderly: true, consume: consume_slowly, heartbeatBrokerInterval: 1000}
workload: {service: orders, requests: 1, start: 6s, run: send}
timing: {scan_phase: 1500ms}
faults:
  script:
    - {do: restart, target: shipping, at: consumed, after: 1s, restart: 2s}
