about: Only the delivery that changes the state returns the stock.
schema: |
  CREATE TABLE orders (id VARCHAR(32) PRIMARY KEY, state VARCHAR(16) NOT NULL);
  CREATE TABLE timers (order_id VARCHAR(32) PRIMARY KEY);
services:
  orders:
    producer: {group: pg-order, topic: order-timeout, transactional: false}
    consumers:
      - {group: cg-timeout, topic: order-timeout}
workload: {service: orders, requests: 20, every: 200ms}
app: |
  def request(key):
      # Level 3 is ten seconds.
      db.exec("INSERT INTO orders VALUES (?, 'unpaid')", key)
      mq.send("order-timeout", key, delay_level=3)
      db.exec("INSERT INTO timers VALUES (?)", key)

  def consume(msg):
      db.transaction(cancel, msg.key)
      return ACK

  def cancel(key):
      if db.exec("UPDATE orders SET state = 'cancelled' WHERE id = ? AND state = 'unpaid'", key) == 1:
          effect("return stock", key)

  def owed(key):
      # A send that failed may have been stored all the same.
      return True if db.value("SELECT 1 FROM timers WHERE order_id = ?", key) else None
