about: An instance joins while the owner of its queue is in the listener. The answer does not move the offset, but the end of an idle pull does, before the handover.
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
workload: {service: orders, requests: 1, start: 27s, run: send}
timing: {scan_phase: 1500ms}
faults:
  script:
    - {do: restart, target: shipping/2, at: 4s, restart: 25s}
