about: More orders than the real stack can take, to measure how many it does.
schema: cases/shop.sql
app: cases/shop.star
broker: {transactionTimeOut: 60000, transactionCheckInterval: 5000}
services:
  orders:
    producer: {group: pg-order, topic: order-created, declares_topic: true}
  shipping:
    consumers:
      - {group: cg-ship, topic: order-created}
workload: {service: orders, requests: 5000, start: 3s, every: 100us}
timing: {scan_phase: 2s}
faults: {random: none}
