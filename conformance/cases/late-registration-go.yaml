about: A Go producer that has sent is unknown to the broker until its heartbeat at 31s, and the checks till then are dropped.
client: go
broker:
  transactionTimeOut: 2000
  transactionCheckInterval: 4000
  transactionCheckMax: 15
schema: shop.sql
app: shop.star
services:
  orders:
    producer: {group: pg-order, topic: order-created, execute: execute_unsure}
  shipping:
    consumers:
      - {group: cg-ship, topic: order-created}
workload: {service: orders, requests: 1, start: 3s}
timing: {scan_phase: 2500ms}
faults:
  random: none
