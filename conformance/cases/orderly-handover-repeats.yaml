about: With another message waiting, the offset stays. The queue is handed over at the next rebalance, on 4.9 two rebalances after that, and the first comes again.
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
      - {group: cg-ship, topic: order-created, orderly: true, owed: owed_steps, consume: consume_slowly, heartbeatBrokerInterval: 1000}
workload: {service: orders, requests: 1, start: 27s, run: send_steps}
timing: {scan_phase: 1500ms}
faults:
  script:
    - {do: restart, target: shipping/2, at: 4s, restart: 25s}
allow: [duplicate-effect]
