about: A timer comes out at its time rounded up to a second, and one over timerMaxDelaySec is refused.
broker:
  transactionCheckInterval: 4000
  timerMaxDelaySec: 60
schema: shop.sql
app: timers.star
services:
  orders:
    producer: {group: pg-order, topic: order-created, transactional: false}
  shipping:
    consumers:
      - {group: cg-ship, topic: order-created, effects: none, heartbeatBrokerInterval: 1000}
workload: {service: orders, keys: [t-2s, t-3400ms, t-2m], start: 4200ms, every: 1s, run: send}
timing: {scan_phase: 1500ms}
faults:
  random: none
allow: [lost-message]
