about: An orderly listener that suspends gets the same message again after its pause, and the next one waits.
broker:
  transactionCheckInterval: 4000
schema: shop.sql
app: delivery.star
services:
  orders:
    producer: {group: pg-order, topic: order-created, transactional: false}
  shipping:
    consumers:
      - {group: cg-ship, topic: order-created, orderly: true, owed: owed_steps, consume: suspend_twice, suspendCurrentQueueTimeMillis: 1600, heartbeatBrokerInterval: 1000}
workload: {service: orders, requests: 1, start: 6s, run: send_steps}
timing: {scan_phase: 1500ms}
faults:
  random: none
