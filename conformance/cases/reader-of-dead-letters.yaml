about: A reader of the dead-letter queue gets a message as soon as it is dead, with its first topic, and mends the order.
broker:
  transactionCheckInterval: 4000
schema: shop.sql
app: delivery.star
services:
  orders:
    producer: {group: pg-order, topic: order-created, transactional: false}
  shipping:
    consumers:
      - {group: cg-ship, topic: order-created, consume: consume_never, maxReconsumeTimes: 0, heartbeatBrokerInterval: 1000}
  repair:
    consumers:
      - {group: cg-repair, topic: "%DLQ%cg-ship", consume: mend, mends: true, heartbeatBrokerInterval: 1000}
workload: {service: orders, requests: 1, start: 5s, run: send}
timing: {scan_phase: 1500ms}
faults:
  random: none
