about: The Go client leaves a delay level on a half, which is then neither delivered nor checked.
client: go
broker:
  transactionTimeOut: 2000
  transactionCheckInterval: 4000
  transactionCheckMax: 3
  messageDelayLevel: 1s 2s 2s 3s 4s
schema: shop.sql
app: shop.star
services:
  orders:
    producer: {group: pg-order, topic: order-created}
  shipping:
    consumers:
      - {group: cg-ship, topic: order-created}
workload: {service: orders, requests: 1, start: 3s, run: send_delayed_half}
timing: {scan_phase: 1500ms}
faults:
  random: none
allow: [lost-message]
