about: The check caches only what can no longer change.
broker: {transactionCheckInterval: 10000, transactionCheckMax: 45}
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
      db.exec("INSERT INTO orders VALUES (?, 'placed')", msg.key)
      return COMMIT

  def check(msg):
      state = redis.get("order:" + msg.key)
      if state == None:
          # After this insert the state is final.
          db.exec("INSERT IGNORE INTO orders VALUES (?, 'aborted')", msg.key)
          state = db.value("SELECT state FROM orders WHERE id = ?", msg.key)
          redis.set("order:" + msg.key, state, ttl="30s")
      return COMMIT if state == "placed" else ROLLBACK

  def consume(msg):
      db.exec("INSERT IGNORE INTO shipments VALUES (?)", msg.key)
      return ACK

  def owed(key):
      return db.value("SELECT state FROM orders WHERE id = ?", key) == "placed"

  def effects(key):
      return db.value("SELECT COUNT(*) FROM shipments WHERE order_id = ?", key)
