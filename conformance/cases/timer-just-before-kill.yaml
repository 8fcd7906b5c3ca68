about: With the default settings too, a timer that was stored just before kill -9 comes out twice.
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
workload: {service: orders, keys: [t-35s], start: 4400ms, run: send}
timing: {scan_phase: 1500ms}
faults:
  script:
    - {do: kill, target: broker, at: send-acked, after: 250ms, restart: 1s}
