about: A Go orderly listener answers ConsumeRetryLater. The message never comes again, and the next success commits past it.
client: go
broker:
  transactionCheckInterval: 4000
schema: shop.sql
app: delivery.star
services:
  orders:
    producer: {group: pg-order, topic: order-created, transactional: false}
  shipping:
    consumers:
      - {group: cg-ship, topic: order-created, orderly: true, owed: owed_steps, consume: retry_created}
workload: {service: orders, requests: 1, start: 6s, run: send_steps}
timing: {scan_phase: 1500ms}
faults:
  random: none
allow: [lost-effect]
