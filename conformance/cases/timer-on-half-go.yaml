about: The Go client leaves a timer on a half, which loses its real topic. Its commit and its timer each make a new half, and both are discarded.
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
workload: {service: orders, keys: [t-3s], start: 3400ms, run: send_half}
timing: {scan_phase: 1500ms}
faults:
  random: none
allow: [lost-message]
