about: Synchronous, asynchronous and one-way sends each go to the queue of their shard key.
broker:
  transactionCheckInterval: 4000
schema: shop.sql
app: delivery.star
services:
  orders:
    producer: {group: pg-order, topic: order-created, transactional: false}
  shipping:
    consumers:
      - {group: cg-ship, topic: order-created, heartbeatBrokerInterval: 1000}
workload: {service: orders, keys: [sync-1, async-2, oneway-3, sync-订单], start: 4s, every: 1s, run: send_in_mode}
timing: {scan_phase: 1500ms}
faults:
  random: none
