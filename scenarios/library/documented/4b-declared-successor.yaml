about: Killed after the commit; its successor declares the topic, is asked, and delivers.
# Measured on RocketMQ 5.5.1 with its Java client. The length of the local
# transaction, the phases and the restart are fitted; every outcome comes from the model.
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
workload: {service: orders, keys: [o-4b], start: 3s}
# The op phase stands for a broker that has served orders before.
timing: {scan_phase: 101ms, op_phase: 1ms, network: 2ms}
app: |
  def execute(msg):
      sleep("100ms")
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
  script:
    - {do: kill, target: orders, at: local-commit, key: o-4b, restart: 461ms}
counts: {o-4b: {local-commit: 1, check: 1, consumed: 1}}
measured:
  - {event: start, key: o-4b, from: kill, ms: 461}
  - {event: check, key: o-4b, from: kill, ms: 2997}
  - {event: consumed, key: o-4b, from: kill, ms: 3003}
