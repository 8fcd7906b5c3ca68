about: A send-back is lost with its connection, and the client publishes the retry itself. 4.9 makes it a dead letter one delivery early, after its delay.
broker:
  transactionTimeOut: 2000
  transactionCheckInterval: 4000
  transactionCheckMax: 3
  messageDelayLevel: 1s 2s 2s 3s 4s
schema: shop.sql
app: shop.star
services:
  orders:
    producer: {group: pg-order, topic: order-created, declares_topic: true, heartbeatBrokerInterval: 1000}
  shipping:
    consumers:
      - {group: cg-ship, topic: order-created, consume: consume_never, maxReconsumeTimes: 2, heartbeatBrokerInterval: 1000}
workload: {service: orders, requests: 1, start: 44s}
timing: {scan_phase: 1500ms}
faults:
  script:
    - {do: lose-send-back, at: consumed, nth: 2}
allow: [dead-letter]
