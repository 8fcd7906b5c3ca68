about: A consumer is killed in mid-message, and the other takes over its queues and gets the message again.
broker:
  transactionTimeOut: 2000
  transactionCheckInterval: 4000
  transactionCheckMax: 3
schema: shop.sql
app: shop.star
services:
  orders:
    producer: {group: pg-order, topic: order-created, declares_topic: true, heartbeatBrokerInterval: 1000}
  shipping:
    instances: 2
    consumers:
      - {group: cg-ship, topic: order-created, consume: consume_slowly}
workload: {service: orders, requests: 1, start: 5s}
timing: {scan_phase: 1500ms}
faults:
  script:
    - {do: kill, target: shipping, at: consumed, after: 1s, restart: 15s}
allow: [duplicate-effect]
