about: With an index the check takes a millisecond.
schema: |
  CREATE TABLE orders (id VARCHAR(32) PRIMARY KEY, tx VARCHAR(64), KEY (tx));
  CREATE TABLE shipments (order_id VARCHAR(32) PRIMARY KEY);
services:
  orders:
    producer: {group: pg-order, topic: order-created, declares_topic: true}
  shipping:
    consumers:
      - {group: cg-ship, topic: order-created}
preload:
  - {table: orders, rows: 1000000, columns: {id: "old-{n}", tx: "tx-{n}"}}
workload: {service: orders, requests: 3000, every: 1ms}
app: |
  def execute(msg):
      db.exec("INSERT INTO orders VALUES (?, ?)", msg.key, msg.transaction_id)
      return UNKNOWN  # as when every end request of a burst is lost

  def check(msg):
      found = db.value("SELECT COUNT(*) FROM orders WHERE tx = ?", msg.transaction_id)
      return COMMIT if found else UNKNOWN

  def consume(msg):
      db.exec("INSERT IGNORE INTO shipments VALUES (?)", msg.key)
      return ACK

  def owed(key):
      return db.value("SELECT 1 FROM orders WHERE id = ?", key) != None

  def effects(key):
      return db.value("SELECT COUNT(*) FROM shipments WHERE order_id = ?", key)
timing: {scan_phase: 15s}
faults: {random: none}
