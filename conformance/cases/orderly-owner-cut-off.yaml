about: The owner of an orderly queue loses its connection in mid-message and is cut off. It finishes, and the other instance applies the message again once the lock has expired.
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
    - {do: partition, target: shipping/2, peer: broker, at: 29s, for: 70s}
    - {do: reset, target: shipping/2, peer: broker, at: 29500ms}
allow: [duplicate-effect]
