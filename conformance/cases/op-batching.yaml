about: On 5.5 the op of a commit is still in memory at the scan, so the half is checked and delivered twice.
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
  - {service: orders, keys: [slow], start: 2500ms}
timing: {scan_phase: 1500ms}
faults:
  random: none
allow: [duplicate-effect]
