about: A discarded half that an operator resumes is checked again and delivered.
broker:
  transactionTimeOut: 2000
  transactionCheckInterval: 4000
  transactionCheckMax: 3
schema: shop.sql
app: shop.star
services:
  orders:
    producer: {group: pg-order, topic: order-created, declares_topic: true, heartbeatBrokerInterval: 1000, execute: execute_unsure, check: check_after_resume}
  shipping:
    consumers:
      - {group: cg-ship, topic: order-created}
workload:
  - {service: orders, requests: 1, start: 3s}
  - {service: orders, keys: [operator], start: 19s, run: resume_discarded}
timing: {scan_phase: 1500ms}
faults:
  random: none
