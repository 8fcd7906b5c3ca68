about: A message that always fails is delivered maxReconsumeTimes + 1 times, at rising delays, and is then dead.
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
      - {group: cg-ship, topic: order-created, consume: consume_never, maxReconsumeTimes: 4}
workload: {service: orders, requests: 1, start: 44s}
timing: {scan_phase: 1500ms}
faults:
  random: none
allow: [dead-letter]
