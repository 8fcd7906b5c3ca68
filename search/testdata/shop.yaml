about: A shop whose consumer ships each delivery.
schema: |
  CREATE TABLE outcomes (id VARCHAR(32) PRIMARY KEY, committed BOOLEAN NOT NULL);
  CREATE TABLE shipments (order_id VARCHAR(32), KEY (order_id));
services:
  orders:
    instances: 2
    producer: {group: pg-order, topic: order-created, declares_topic: true}
  shipping:
    consumers:
      - {group: cg-ship, topic: order-created}
workload: {service: orders, requests: 8, every: 200ms}
app: |
  def execute(msg):
      db.exec("INSERT INTO outcomes VALUES (?, TRUE)", msg.key)
      return COMMIT

  def check(msg):
      db.exec("INSERT IGNORE INTO outcomes VALUES (?, FALSE)", msg.key)
      return COMMIT if owed(msg.key) else ROLLBACK

  def consume(msg):
      db.exec("INSERT IGNORE INTO shipments VALUES (?)", msg.key)
      return ACK

  def owed(key):
      return db.value("SELECT committed FROM outcomes WHERE id = ?", key) == 1

  def effects(key):
      return db.value("SELECT COUNT(*) FROM shipments WHERE order_id = ?", key)
