about: The local transaction commits, and only then does the message become visible.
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
workload: {service: orders, keys: [o-1], start: 3s}
# The op phase stands for a broker that has served orders before.
timing: {scan_phase: 2500ms, op_phase: 1ms, network: 2ms}
app: |
  def execute(msg):
      sleep("1637ms")
      db.exec("INSERT INTO orders VALUES (?)", msg.key)
      return COMMIT

  def check(msg):
      return COMMIT if owed(msg.key) else ROLLBACK

  def consume(msg):
      db.exec("INSERT IGNORE INTO shipments VALUES (?)", msg.key)
      return ACK

  def owed(key):
      return db.value("SELECT 1 FROM orders WHERE id = ?", key) != None

  def effects(key):
      return db.value("SELECT COUNT(*) FROM shipments WHERE order_id = ?", key)
faults:
  random: none
counts: {o-1: {local-commit: 1, check: 0, consumed: 1}}
measured:
  - {event: local-commit, key: o-1, ms: 1643}
  - {event: send-result, key: o-1, ms: 1645}
  - {event: consumed, key: o-1, ms: 1656}
