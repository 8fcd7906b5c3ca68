about: Each delay level is delivered after its own delay, and one past the table after the last.
broker:
  transactionTimeOut: 2000
  transactionCheckInterval: 4000
  transactionCheckMax: 3
  messageDelayLevel: 1s 2s 2s 3s 4s
schema: shop.sql
app: shop.star
services:
  orders:
    producer: {group: pg-order, topic: order-created, transactional: false}
  shipping:
    consumers:
      - {group: cg-ship, topic: order-created}
workload: {service: orders, keys: [level-5, level-1, level-4, level-9], start: 3s, run: send_delayed}
timing: {scan_phase: 1500ms}
faults:
  random: none
