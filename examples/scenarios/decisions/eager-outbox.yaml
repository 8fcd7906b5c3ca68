about: A local message table whose message is sent as soon as the order commits. A job sends what is left.
schema: |
  CREATE TABLE orders (id VARCHAR(32) PRIMARY KEY, state VARCHAR(16) NOT NULL);
  CREATE TABLE outbox (order_id VARCHAR(32) PRIMARY KEY, born BIGINT NOT NULL);
  CREATE TABLE shipments (order_id VARCHAR(32) PRIMARY KEY);
services:
  orders:
    instances: 2
    producer: {group: pg-order, topic: order-created, transactional: false}
    jobs: [{run: relay, every: 5s}]
  shipping:
    consumers:
      - {group: cg-ship, topic: order-created}
workload: {service: orders, requests: 20, every: 200ms}
app: |
  def request(key):
      db.transaction(place, key)
      publish(key)

  def place(key):
      db.exec("INSERT INTO orders VALUES (?, 'placed')", key)
      db.exec("INSERT INTO outbox VALUES (?, ?)", key, now())

  def publish(key):
      mq.send("order-created", key)
      db.exec("DELETE FROM outbox WHERE order_id = ?", key)

  def relay():
      # Younger rows are left to the requests that wrote them.
      for row in db.query("SELECT order_id FROM outbox WHERE born < ? LIMIT 100", now() - 5000):
          publish(row["order_id"])

  def consume(msg):
      db.exec("INSERT IGNORE INTO shipments VALUES (?)", msg.key)
      return ACK

  def owed(key):
      return db.value("SELECT state FROM orders WHERE id = ?", key) == "placed"

  def effects(key):
      return db.value("SELECT COUNT(*) FROM shipments WHERE order_id = ?", key)
settle: 30m   # a run that has lost a message goes on this long, with its job ticking
