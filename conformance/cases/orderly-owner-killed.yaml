about: The owner of an orderly queue is killed in mid-message. The other instance gets it once the lock has expired, 60s after its last renewal.
broker:
  transactionCheckInterval: 4000
schema: shop.sql
app: delivery.star
services:
  orders:
    producer: {group: pg-order, topic: order-created, transactional: false}
  shipping:
    instances: 2
    consumers:
      - {group: cg-ship, topic: order-created, orderly: true, consume: consume_slowly, heartbeatBrokerInterval: 1000}
workload: {service: orders, requests: 1, start: 28s, run: send}
timing: {scan_phase: 1500ms}
faults:
  script:
    - {do: kill, target: shipping, at: consumed, after: 1s, restart: 70s}
