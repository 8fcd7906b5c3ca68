about: Each remote service ignores a key that it has seen.
schema: |
  CREATE TABLE orders (id VARCHAR(32) PRIMARY KEY, state VARCHAR(16) NOT NULL);
  CREATE TABLE done (step VARCHAR(16), order_id VARCHAR(32), PRIMARY KEY (step, order_id));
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
      db.exec("INSERT IGNORE INTO orders VALUES (?, 'aborted')", msg.key)
      return COMMIT if owed(msg.key) else ROLLBACK

  def consume(msg):
      call(db.transaction, once, "deduct", msg.key)
      call(db.transaction, once, "ship", msg.key)
      return ACK

  def once(step, key):
      # Only the service that has an effect can dedupe it.
      if db.exec("INSERT IGNORE INTO done VALUES (?, ?)", step, key) == 1:
          effect(step, key)

  def owed(key):
      return db.value("SELECT state FROM orders WHERE id = ?", key) == "placed"
