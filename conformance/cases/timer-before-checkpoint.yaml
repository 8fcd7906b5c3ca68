about: A broker is killed before its wheel has saved a checkpoint. Each timer then comes out twice, also one that was released before.
broker:
  transactionCheckInterval: 4000
  timerFlushIntervalMs: 120000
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
