about: The order commits on its own, so its message is right, but the payment can be left behind.
schema: schema.sql
services:
  orders:
    instances: 2
    producer: {group: pg-order, topic: order-created, declares_topic: true}
  shipping:
    consumer: {group: cg-ship, topic: order-created, awaitTerminationMillisWhenShutdown: 1000}
workload: {service: orders, requests: 20, every: 200ms}
app: |
  def request(id):
      db.transaction(checkout, id)

  def checkout(id):
      mq.send_in_transaction("order-created", id)
      db.exec("INSERT INTO payments VALUES (?)", id)

  def execute(msg):
      db.transaction(place, msg.key, new=True)
      return COMMIT

  def place(id):
      db.exec("INSERT INTO outcomes VALUES (?, TRUE)", id)
      db.exec("INSERT INTO orders VALUES (?)", id)

  def check(msg):
      fence = "INSERT IGNORE INTO outcomes VALUES (?, FALSE)"
      db.exec(fence, msg.key)
      read = "SELECT committed FROM outcomes WHERE id = ?"
      return COMMIT if db.value(read, msg.key) else ROLLBACK

  def consume(msg):
      db.transaction(ship, msg.key)
      return ACK

  def ship(id):
      mark = "INSERT IGNORE INTO handled VALUES (?)"
      if db.exec(mark, id) == 1:
          db.exec("INSERT INTO shipments VALUES (NULL, ?)", id)

  def owed(id):
      return db.value("SELECT 1 FROM orders WHERE id = ?", id) != None

  def effects(id):
      return db.value("SELECT COUNT(*) FROM shipments WHERE order_id = ?", id)

  def orders_are_paid():
      for order in db.query("SELECT id FROM orders"):
          if not db.value("SELECT 1 FROM payments WHERE order_id = ?", order["id"]):
              return "order %s has no payment" % order["id"]
      return True
invariants: [orders_are_paid]
expect: [orders_are_paid]
