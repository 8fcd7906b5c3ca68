about: The consumer sets a Redis key, makes two remote calls, and deletes the key on failure.
schema: |
  CREATE TABLE orders (id VARCHAR(32) PRIMARY KEY, state VARCHAR(16) NOT NULL);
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
      # The mark comes before the work, and outlives a process that dies in between.
      if not redis.set("seen:" + msg.key, 1, nx=True, ttl="24h"):
          return ACK
      if attempt(deduct_and_ship, msg.key).ok:
          return ACK
      # The retry repeats whichever step had worked.
      redis.delete("seen:" + msg.key)
      return RETRY

  def deduct_and_ship(key):
      call(effect, "deduct", key)
      call(effect, "ship", key)

  def owed(key):
      return db.value("SELECT state FROM orders WHERE id = ?", key) == "placed"
expect: [lost-effect, duplicate-effect]
