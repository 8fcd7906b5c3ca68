about: Of two Go producers in one process, only the first answers checks.
client: go
broker:
  transactionTimeOut: 2000
  transactionCheckInterval: 4000
  transactionCheckMax: 3
schema: shop.sql
app: shop.star
services:
  orders:
    producers:
      - {group: pg-first, topic: order-created, execute: execute_unsure}
      - {group: pg-second, topic: order-created, execute: execute_unsure}
  shipping:
    consumers:
      - {group: cg-ship, topic: order-created}
workload: {service: orders, keys: [first, second], start: 29s, every: 200ms, run: send_by_group}
timing: {scan_phase: 2500ms}
faults:
  random: none
allow: [lost-message]
