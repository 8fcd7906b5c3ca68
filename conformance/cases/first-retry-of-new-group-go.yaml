about: A new Go group takes its retry queue only at the rebalance after its next route poll.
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
      - {group: cg-ship, topic: order-created, consume: consume_never, maxReconsumeTimes: 1}
workload: {service: orders, requests: 1, start: 4s}
timing: {scan_phase: 1500ms}
faults:
  random: none
allow: [dead-letter]
