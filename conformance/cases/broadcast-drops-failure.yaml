about: Each instance of a broadcast gets the message, and none gets it again when it fails.
broker:
  transactionCheckInterval: 4000
  messageDelayLevel: 1s 2s 2s 3s 4s
schema: shop.sql
app: delivery.star
services:
  orders:
    producer: {group: pg-order, topic: order-created, transactional: false}
  shipping:
    instances: 2
    consumers:
      - {group: cg-ship, topic: order-created, messageModel: BROADCASTING, consume: consume_never, heartbeatBrokerInterval: 1000}
workload: {service: orders, requests: 1, start: 5s, run: send}
timing: {scan_phase: 1500ms}
faults:
  random: none
allow: [lost-effect]
