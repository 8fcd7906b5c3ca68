about: The transaction is on the listener, which lets its failures out.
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
      mq.send_in_transaction("order-created", id)

  def execute(msg):
      return db.transaction(listener, msg.key)

  def listener(id):
      insert_order(id)
      call(reserve_stock, id)
      return COMMIT

  def insert_order(id):
      db.exec("INSERT INTO outcomes VALUES (?, TRUE)", id)
      db.exec("INSERT INTO orders VALUES (?)", id)

  def reserve_stock(id):
      pass  # only whether the call fails matters here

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
