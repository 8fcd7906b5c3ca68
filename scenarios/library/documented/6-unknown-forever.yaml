about: Every check answers UNKNOWN, so the half is discarded and a committed order is lost.
# Measured on RocketMQ 5.5.1 with its Java client. The length of the local
# transaction and the phases are fitted; every outcome comes from the model.
broker: {transactionTimeOut: 3000, transactionCheckInterval: 3000, transactionCheckMax: 3}
schema: |
  CREATE TABLE orders (id VARCHAR(32) PRIMARY KEY);
  CREATE TABLE shipments (order_id VARCHAR(32) PRIMARY KEY);
services:
  orders:
    producer: {group: pg-order, topic: order-created, declares_topic: true}
  shipping:
    consumers:
      - {group: cg-ship, topic: order-created}
workload: {service: orders, keys: [o-6], start: 3s}
# The op phase stands for a broker that has served orders before.
timing: {scan_phase: 424ms, op_phase: 1ms, network: 2ms}
app: |
  def execute(msg):
      sleep("91ms")
      db.exec("INSERT INTO orders VALUES (?)", msg.key)
      return UNKNOWN

  def check(msg):
      return UNKNOWN

  def consume(msg):
      db.exec("INSERT IGNORE INTO shipments VALUES (?)", msg.key)
      return ACK

  def owed(key):
      return db.value("SELECT 1 FROM orders WHERE id = ?", key) != None

  def effects(key):
      return db.value("SELECT COUNT(*) FROM shipments WHERE order_id = ?", key)
faults:
  random: none
counts: {o-6: {local-commit: 1, discard: 1, consumed: 0}}
expect: [lost-message]
measured:
  - {event: local-commit, key: o-6, ms: 97}
  - {event: check, key: o-6, nth: 1, ms: 3423}
  - {event: check, key: o-6, nth: 2, ms: 6426}
  - {event: check, key: o-6, nth: 3, ms: 9430}
