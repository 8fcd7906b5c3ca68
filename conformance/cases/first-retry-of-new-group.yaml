about: A new group takes its retry queue only at a later rebalance, on 5.5 after 41s, on 4.9 at once or after 20s.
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
      - {group: cg-ship, topic: order-created, consume: consume_at_third_try}
workload: {service: orders, requests: 1, start: 4s}
timing: {scan_phase: 1500ms}
faults:
  random: none
