about: Each subscription has its own group.
schema: |
  CREATE TABLE orders (id VARCHAR(32) PRIMARY KEY, state VARCHAR(16) NOT NULL);
  CREATE TABLE shipments (order_id VARCHAR(32) PRIMARY KEY);
services:
  orders:
    instances: 2
    producer: {group: pg-order, topic: order-created, declares_topic: true}
  shipping:
    consumers:
      - {group: cg-ship, topic: order-created, tags: goods, owed: owed_goods}
  vouchers:
    consumers:
      - {group: cg-voucher, topic: order-created, tags: voucher, owed: owed_voucher}
workload: {service: orders, requests: 20, every: 200ms}
app: |
  def request(key):
      mq.send_in_transaction("order-created", key, tag="voucher" if is_voucher(key) else "goods")

  def is_voucher(key):
      return key.endswith("5")

  def execute(msg):
      db.exec("INSERT INTO orders VALUES (?, 'placed')", msg.key)
      return COMMIT

  def check(msg):
      db.exec("INSERT IGNORE INTO orders VALUES (?, 'aborted')", msg.key)
      return COMMIT if owed(msg.key) else ROLLBACK

  def consume(msg):
      db.exec("INSERT IGNORE INTO shipments VALUES (?)", msg.key)
      return ACK

  def owed(key):
      return db.value("SELECT state FROM orders WHERE id = ?", key) == "placed"

  def owed_goods(key):
      return owed(key) and not is_voucher(key)

  def owed_voucher(key):
      return owed(key) and is_voucher(key)

  def effects(key):
      return db.value("SELECT COUNT(*) FROM shipments WHERE order_id = ?", key)
