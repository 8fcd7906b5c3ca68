about: The check fences the order before it gives the stock back.
schema: |
  CREATE TABLE orders (id VARCHAR(32) PRIMARY KEY, state VARCHAR(16) NOT NULL);
  CREATE TABLE reservations (order_id VARCHAR(32) PRIMARY KEY, state VARCHAR(16) NOT NULL);
services:
  orders:
    instances: 2
    producer: {group: pg-order, topic: give-back, declares_topic: true}
  stock:
    consumers:
      - {group: cg-stock, topic: give-back, effects: none}
workload: {service: orders, requests: 20, every: 200ms}
app: |
  def execute(msg):
      # The message means "give the stock back", so success must drop it.
      call(db.exec, "INSERT INTO reservations VALUES (?, 'held')", msg.key)
      db.exec("INSERT INTO orders VALUES (?, 'placed')", msg.key)
      return ROLLBACK

  def check(msg):
      db.exec("INSERT IGNORE INTO orders VALUES (?, 'aborted')", msg.key)
      return ROLLBACK if placed(msg.key) else COMMIT

  def consume(msg):
      # The row also shuts out a reservation that is still on its way.
      db.exec("INSERT INTO reservations VALUES (?, 'returned') ON DUPLICATE KEY UPDATE state = 'returned'", msg.key)
      return ACK

  def owed(key):
      reserved = db.value("SELECT 1 FROM reservations WHERE order_id = ?", key)
      return True if reserved and not placed(key) else None

  def placed(key):
      return db.value("SELECT state FROM orders WHERE id = ?", key) == "placed"

  def stock_matches_orders():
      held = db.value("SELECT COUNT(*) FROM reservations WHERE state = 'held'")
      sold = db.value("SELECT COUNT(*) FROM orders WHERE state = 'placed'")
      return held == sold or "%d items are held for %d orders" % (held, sold)
invariants: [stock_matches_orders]
