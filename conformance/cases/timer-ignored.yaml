about: A 4.9 broker delivers a timer message at once.
rocketmq: "4.9"
broker:
  transactionCheckInterval: 4000
schema: shop.sql
app: timers.star
services:
  orders:
    producer: {group: pg-order, topic: order-created, transactional: false}
  shipping:
    consumers:
      - {group: cg-ship, topic: order-created, effects: none, heartbeatBrokerInterval: 1000}
workload: {service: orders, keys: [t-5s], start: 3400ms, run: send}
timing: {scan_phase: 1500ms}
faults:
  random: none
allow: [early-delay]
