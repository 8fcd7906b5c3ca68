about: The fence, and a job that sends again whatever was not shipped. It outlives power loss and discards.
schema: |
  CREATE TABLE orders (
    id VARCHAR(32) PRIMARY KEY,
    state VARCHAR(16) NOT NULL,
    created DATETIME(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3),
    shipped BOOL NOT NULL DEFAULT 0,
    KEY (state, shipped)
  );
  CREATE TABLE shipments (order_id VARCHAR(32) PRIMARY KEY);
services:
  orders:
    instances: 2
    producer: {group: pg-order, topic: order-created, declares_topic: true}
    jobs: [{run: reconcile, every: 1m}]
  shipping:
    consumers:
      - {group: cg-ship, topic: order-created}
workload: {service: orders, requests: 20, every: 200ms}
app: |
  def execute(msg):
      db.exec("INSERT INTO orders (id, state) VALUES (?, 'placed')", msg.key)
      return COMMIT

  def check(msg):
      db.exec("INSERT IGNORE INTO orders (id, state) VALUES (?, 'aborted')", msg.key)
      return COMMIT if owed(msg.key) else ROLLBACK

  def reconcile():
      # Orders that have shipped are ticked off, so a run reads only the open ones.
      db.exec("""
          UPDATE orders o JOIN shipments s ON s.order_id = o.id SET o.shipped = 1
          WHERE o.state = 'placed' AND o.shipped = 0""")
      for order in db.query("""
          SELECT id FROM orders
          WHERE state = 'placed' AND shipped = 0 AND created < NOW() - INTERVAL 1 MINUTE
          LIMIT 100"""):
          mq.send("order-created", order["id"])

  def consume(msg):
      # After a power loss, a late COMMIT can land on another order's half. So the
      # message is only a hint, and the order is looked up.
      if owed(msg.key):
          db.exec("INSERT IGNORE INTO shipments VALUES (?)", msg.key)
      return ACK

  def owed(key):
      # A message for no order does no harm, as the invariant shows.
      return db.value("SELECT state FROM orders WHERE id = ?", key) == "placed" or None

  def only_placed_orders_ship():
      return 0 == db.value("""
          SELECT COUNT(*) FROM shipments s LEFT JOIN orders o ON o.id = s.order_id AND o.state = 'placed'
          WHERE o.id IS NULL""")

  def effects(key):
      return db.value("SELECT COUNT(*) FROM shipments WHERE order_id = ?", key)
invariants: [only_placed_orders_ship]
# With --set faults.random=harsh the queues really do lose records; the orders get through.
allow: [not-linearizable]
