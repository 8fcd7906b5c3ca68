about: A Go listener gets a batch that a Go producer sent.
client: go
broker:
  transactionCheckInterval: 4000
schema: shop.sql
app: delivery.star
services:
  orders:
    producer: {group: pg-order, topic: order-created, transactional: false}
  shipping:
    starts_at: 5s
    consumers:
      - {group: cg-ship, topic: order-created, consume: consume_all, consumeMessageBatchMaxSize: 4}
workload: {service: orders, requests: 1, start: 2s, run: send_pair}
timing: {scan_phase: 1500ms}
faults:
  random: none
