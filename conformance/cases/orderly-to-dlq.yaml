about: An orderly listener that throws is called maxReconsumeTimes + 1 times, and the queue then goes on. The dead letter of 4.9 comes after a delay level.
broker:
  transactionCheckInterval: 4000
  messageDelayLevel: 1s 2s 2s 3s 4s
schema: shop.sql
app: delivery.star
services:
  orders:
    producer: {group: pg-order, topic: order-created, transactional: false}
  shipping:
    consumers:
      - {group: cg-ship, topic: order-created, orderly: true, owed: owed_steps, consume: throw_on_created, maxReconsumeTimes: 2, suspendCurrentQueueTimeMillis: 1600, heartbeatBrokerInterval: 1000}
workload: {service: orders, requests: 1, start: 6s, run: send_steps}
timing: {scan_phase: 1500ms}
faults:
  random: none
allow: [dead-letter]
