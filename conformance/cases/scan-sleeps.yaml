about: On 5.5 a scan that has read an op sleeps a second before it checks the next half.
broker:
  transactionTimeOut: 2000
  transactionCheckInterval: 6000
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
  - {service: orders, keys: [first], start: 3s}
  - {service: orders, keys: [unsure], start: 3500ms}
timing: {scan_phase: 1500ms}
faults:
  random: none
