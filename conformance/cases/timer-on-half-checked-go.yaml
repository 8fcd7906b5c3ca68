about: Once its timer is due such a half is checked, and COMMIT only makes another half of it.
client: go
broker:
  transactionTimeOut: 2000
  transactionCheckInterval: 4000
  transactionCheckMax: 3
schema: shop.sql
app: timers.star
services:
  orders:
    producer: {group: pg-order, topic: order-created}
  shipping:
    consumers:
      - {group: cg-ship, topic: order-created, effects: none}
workload: {service: orders, keys: [t-31s], start: 3400ms, run: send_half}
timing: {scan_phase: 1500ms}
faults:
  random: none
allow: [lost-message]
