about: Two instances with one client id both read the first half of the queues, and neither reads the rest.
settle: 25s
broker:
  transactionCheckInterval: 4000
schema: shop.sql
app: delivery.star
services:
  orders:
    producer: {group: pg-order, topic: order-created, transactional: false}
  shipping:
    instances: 2
    consumers:
      - {group: cg-ship, topic: order-created, instanceName: shipper, heartbeatBrokerInterval: 1000}
workload: {service: orders, keys: [o-2, o-4], start: 6s, every: 2s, run: send}
timing: {scan_phase: 1500ms}
faults:
  random: none
allow: [duplicate-effect, lost-message, unsettled]
