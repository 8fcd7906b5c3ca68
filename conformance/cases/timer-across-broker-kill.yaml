about: After kill -9 a timer that was released seconds before does not come again, and one that was waiting comes once.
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
workload: {service: orders, keys: [t-2s, t-35s], start: 3400ms, every: 1s, run: send}
timing: {scan_phase: 1500ms}
faults:
  script:
    - {do: kill, target: broker, at: 10s, restart: 1s}
