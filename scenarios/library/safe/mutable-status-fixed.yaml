about: The check asks whether the order was ever placed.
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
workload:
  - {service: orders, requests: 20, every: 200ms}
  - {service: orders, keys: [o-5, o-10, o-15, o-20], start: 7s, run: cancel}
app: |
  def cancel(key):
      db.exec("UPDATE orders SET state = 'cancelled' WHERE id = ? AND state = 'placed'", key)

  def execute(msg):
      db.exec("INSERT INTO orders VALUES (?, 'placed')", msg.key)
      return COMMIT

  def check(msg):
      db.exec("INSERT IGNORE INTO orders VALUES (?, 'aborted')", msg.key)
      state = db.value("SELECT state FROM orders WHERE id = ?", msg.key)
      # A cancelled order was placed first.
      return ROLLBACK if state == "aborted" else COMMIT

  def consume(msg):
      db.exec("INSERT IGNORE INTO shipments VALUES (?)", msg.key)
      return ACK

  def owed(key):
      return db.value("SELECT state FROM orders WHERE id = ?", key) in ("placed", "cancelled")

  def effects(key):
      return db.value("SELECT COUNT(*) FROM shipments WHERE order_id = ?", key)
