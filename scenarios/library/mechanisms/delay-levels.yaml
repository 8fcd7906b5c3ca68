about: One message at each of the 18 delay levels, from a second to two hours.
schema: |
  CREATE TABLE orders (id VARCHAR(32) PRIMARY KEY, state VARCHAR(16) NOT NULL);
  CREATE TABLE shipments (order_id VARCHAR(32) PRIMARY KEY);
services:
  orders:
    producer: {group: pg-order, topic: order-created, transactional: false}
  shipping:
    consumers:
      - {group: cg-ship, topic: order-created}
workload: {service: orders, requests: 18}
app: |
  def request(key):
      db.exec("INSERT INTO orders VALUES (?, 'placed')", key)
      mq.send("order-created", key, delay_level=int(key[2:]))  # o-18 waits two hours

  def consume(msg):
      db.exec("INSERT IGNORE INTO shipments VALUES (?)", msg.key)
      return ACK

  def owed(key):
      return db.value("SELECT state FROM orders WHERE id = ?", key) == "placed"

  def effects(key):
      return db.value("SELECT COUNT(*) FROM shipments WHERE order_id = ?", key)
timing: {scan_phase: 15s}
faults: {random: none}
counts: {o-1: {released: 1, consumed: 1}, o-18: {released: 1, consumed: 1}}
