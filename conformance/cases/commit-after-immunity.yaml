about: A commit that comes after the check immunity is refused by 5.5 and accepted by 4.9.
broker:
  transactionTimeOut: 2000
  transactionCheckInterval: 4000
  transactionCheckMax: 5
schema: shop.sql
app: shop.star
services:
  orders:
    producer: {group: pg-order, topic: order-created, declares_topic: true, heartbeatBrokerInterval: 1000, execute: execute_slowly, check: check_patiently}
  shipping:
    consumers:
      - {group: cg-ship, topic: order-created}
workload: {service: orders, requests: 1, start: 3s, run: send_briefly_immune}
timing: {scan_phase: 1500ms}
faults:
  random: none
allow: [duplicate-effect]
