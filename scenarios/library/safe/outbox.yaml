about: A local message table. The order and its message commit together, and a job sends what is left.
schema: |
  CREATE TABLE orders (id VARCHAR(32) PRIMARY KEY, state VARCHAR(16) NOT NULL);
  CREATE TABLE outbox (id INT AUTO_INCREMENT PRIMARY KEY, order_id VARCHAR(32) NOT NULL);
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

  def place(key):
      db.exec("INSERT INTO orders VALUES (?, 'placed')", key)
      db.exec("INSERT INTO outbox (order_id) VALUES (?)", key)

  def relay():
      # A row goes only after its send, so a failure repeats a message and never loses one.
      for row in db.query("SELECT id, order_id FROM outbox ORDER BY id LIMIT 100"):
          mq.send("order-created", row["order_id"])
          db.exec("DELETE FROM outbox WHERE id = ?", row["id"])

  def consume(msg):
      db.exec("INSERT IGNORE INTO shipments VALUES (?)", msg.key)
      return ACK

  def owed(key):
      return db.value("SELECT state FROM orders WHERE id = ?", key) == "placed"

  def effects(key):
      return db.value("SELECT COUNT(*) FROM shipments WHERE order_id = ?", key)
