about: A widely copied order service, whole, with each of its mistakes.
schema: |
  CREATE TABLE orders (id VARCHAR(32) PRIMARY KEY, state VARCHAR(16) NOT NULL);
services:
  orders:
    instances: 2
    producer: {group: pg-order, topic: order-created}
  shipping:
    consumers:
      - {group: cg-ship, topic: order-created, consumeThreadMin: 20, maxReconsumeTimes: 3}
workload:
  - {service: orders, requests: 20, every: 200ms}
  - {service: orders, keys: [o-5, o-10, o-15, o-20], start: 7s, run: cancel}
app: |
  def cancel(key):
      db.exec("UPDATE orders SET state = 'cancelled' WHERE id = ?", key)

  def execute(msg):
      return db.transaction(place, msg.key)  # the listener is @Transactional

  def place(key):
      inserted = attempt(db.exec, "INSERT INTO orders VALUES (?, 'placed')", key)
      if not inserted.ok:
          return COMMIT if inserted.code == 1062 else ROLLBACK
      # A failure that is caught here does not undo the insert.
      return COMMIT if attempt(redis.set, "recent:" + key, 1, ttl="1h").ok else ROLLBACK

  def check(msg):
      state = attempt(cached_state, msg.key)
      if not state.ok or state.value == "missing":
          return UNKNOWN  # a transaction that died is asked about until its discard
      return ROLLBACK if state.value == "cancelled" else COMMIT

  def cached_state(key):
      state = redis.get("state:" + key)
      if state == None:
          state = db.value("SELECT state FROM orders WHERE id = ?", key) or "missing"
          redis.set("state:" + key, state, ttl="30s")
      return state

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
      return db.value("SELECT 1 FROM orders WHERE id = ?", key) != None
expect: [lost-message, lost-effect, duplicate-effect]
allow: [dead-letter]
