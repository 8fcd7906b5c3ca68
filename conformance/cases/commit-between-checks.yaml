about: A commit after the first check does not settle the copy, so the next check delivers again.
broker:
  transactionTimeOut: 2000
  transactionCheckInterval: 4000
  transactionCheckMax: 3
schema: shop.sql
app: shop.star
services:
  orders:
    producer: {group: pg-order, topic: order-created, declares_topic: true, heartbeatBrokerInterval: 1000, execute: execute_slowly, check: check_patiently}
  shipping:
    consumers:
      - {group: cg-ship, topic: order-created}
workload: {service: orders, requests: 1, start: 3s}
timing: {scan_phase: 1500ms}
faults:
  random: none
allow: [duplicate-effect]
