about: The listener catches a failure inside its transaction and answers ROLLBACK; the earlier writes commit.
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
workload: {service: orders, requests: 20, every: 200ms}
app: |
  def execute(msg):
      return db.transaction(place, msg.key)  # @Transactional on the listener

  def place(key):
      db.exec("INSERT INTO orders VALUES (?, 'placed')", key)
      if not attempt(call, reserve_stock, key).ok:
          return ROLLBACK  # a normal return, so the insert commits
      return COMMIT

  def reserve_stock(key):
      pass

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
expect: [lost-message]
