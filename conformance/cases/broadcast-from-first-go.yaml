about: With CONSUME_FROM_FIRST_OFFSET, one gets what was sent before it started.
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
      - {group: cg-ship, topic: order-created, messageModel: BROADCASTING, consumeFromWhere: CONSUME_FROM_FIRST_OFFSET}
workload: {service: orders, keys: [early, late], start: 2s, every: 8s, run: send}
timing: {scan_phase: 1500ms}
faults:
  random: none
