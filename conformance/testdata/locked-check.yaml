about: The check waits for the local transaction's row lock, so that both listeners answer at about the same time.
broker:
  transactionTimeOut: 2000
  transactionCheckInterval: 4000
schema: locked-check.sql
app: locked-check.star
services:
  orders:
    producer: {group: pg-order, topic: order-created, declares_topic: true, heartbeatBrokerInterval: 1000, execute: execute, check: check}
  shipping:
    consumers:
      - {group: cg-ship, topic: order-created}
workload: {service: orders, requests: 1, start: 3s}
timing: {scan_phase: 1500ms}
faults:
  random: none
