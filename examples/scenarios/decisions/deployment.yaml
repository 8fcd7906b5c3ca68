about: Every producer is away for five minutes, from just after an order commits.
schema: |
  CREATE TABLE orders (id VARCHAR(32) PRIMARY KEY, state VARCHAR(16) NOT NULL);
  CREATE TABLE shipments (order_id VARCHAR(32) PRIMARY KEY);
services:
  orders:
    instances: 2
    producer: {group: pg-order, topic: order-created, declares_topic: true}
  shipping:
    consumers:
      - {group: cg-ship, topic: order-created}
# The one order that is in flight, so the loss rate is the chance of losing it.
workload: {service: orders, requests: 1}
app: |
  def execute(msg):
      db.exec("INSERT INTO orders VALUES (?, 'placed')", msg.key)
      return COMMIT

  def check(msg):
      db.exec("INSERT IGNORE INTO orders VALUES (?, 'aborted')", msg.key)
      return COMMIT if owed(msg.key) else ROLLBACK

  def consume(msg):
      db.exec("INSERT IGNORE INTO shipments VALUES (?)", msg.key)
      return ACK

  def owed(key):
      return db.value("SELECT state FROM orders WHERE id = ?", key) == "placed"

  def effects(key):
      return db.value("SELECT COUNT(*) FROM shipments WHERE order_id = ?", key)
faults:
  script:
    - {do: kill, target: orders, all: true, at: local-commit, key: o-1, restart: 5m}
