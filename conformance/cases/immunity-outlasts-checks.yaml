about: Each scan during the immunity uses up a count, so the half is discarded with no check.
broker:
  transactionTimeOut: 2000
  transactionCheckInterval: 4000
  transactionCheckMax: 3
schema: shop.sql
app: shop.star
services:
  orders:
    producer: {group: pg-order, topic: order-created, declares_topic: true, heartbeatBrokerInterval: 1000, execute: execute_unsure}
  shipping:
    consumers:
      - {group: cg-ship, topic: order-created}
workload: {service: orders, requests: 1, start: 3s, run: send_immune}
timing: {scan_phase: 1500ms}
faults:
  random: none
allow: [lost-message]
