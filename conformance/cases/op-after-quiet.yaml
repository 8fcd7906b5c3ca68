about: On 5.5 an op that follows a quiet batch interval is written at once, so the same timing gives no check.
broker:
  transactionTimeOut: 2000
  transactionCheckInterval: 4000
  transactionCheckMax: 3
schema: shop.sql
app: shop.star
services:
  orders:
    producer: {group: pg-order, topic: order-created, declares_topic: true, heartbeatBrokerInterval: 1000, execute: execute_by_key}
  shipping:
    consumers:
      - {group: cg-ship, topic: order-created}
workload:
  - {service: orders, keys: [first], start: 2s}
  - {service: orders, keys: [slow], start: 10500ms}
timing: {scan_phase: 1500ms}
faults:
  random: none
