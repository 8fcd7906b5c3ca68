about: The producer commits and answers UNKNOWN; one check delivers the message.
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
workload: {service: orders, keys: [o-3], start: 3s}
# The op phase stands for a broker that has served orders before.
timing: {scan_phase: 2500ms, op_phase: 1ms, network: 2ms}
app: |
  def execute(msg):
      sleep("140ms")
      db.exec("INSERT INTO orders VALUES (?)", msg.key)
      return UNKNOWN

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
counts: {o-3: {local-commit: 1, check: 1, consumed: 1}}
measured:
  - {event: local-commit, key: o-3, ms: 146}
  - {event: check, key: o-3, ms: 5502}
  - {event: consumed, key: o-3, ms: 5513}
