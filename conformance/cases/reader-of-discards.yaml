about: A reader of the discard topic gets a half that ran out of checks, with its first topic, and mends the order.
broker:
  transactionTimeOut: 2000
  transactionCheckInterval: 4000
  transactionCheckMax: 3
schema: shop.sql
app: delivery.star
services:
  orders:
    producer: {group: pg-order, topic: order-created, declares_topic: true, heartbeatBrokerInterval: 1000}
  shipping:
    consumers:
      - {group: cg-ship, topic: order-created, heartbeatBrokerInterval: 1000}
  repair:
    consumers:
      - {group: cg-repair, topic: "TRANS_CHECK_MAX_TIME_TOPIC", consume: mend, mends: true, heartbeatBrokerInterval: 1000}
workload: {service: orders, requests: 1, start: 3s}
timing: {scan_phase: 1500ms}
faults:
  random: none
