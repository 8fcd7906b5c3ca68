# A scenario to edit. Run it with: simrun run scenario.yaml
#
# It passes as it stands. To see a finding, take the early return out of ship().
about: An order service that tells shipping of each order with a transactional message.

rocketmq: "5.5"   # or "4.9"
client: java      # or go

# Real key names, units and defaults. --set wins over --broker-conf, that over keys here, and they over conf.
broker:
  # conf: broker.conf   # your own file, read as the broker reads it
  # transactionTimeOut: 6000
  # transactionCheckMax: 15

# MySQL's tables, and any rows that they start with. Or the name of a .sql file.
schema: |
  CREATE TABLE orders    (id VARCHAR(32) PRIMARY KEY);
  CREATE TABLE outcomes  (order_id VARCHAR(32) PRIMARY KEY, committed BOOLEAN NOT NULL);
  CREATE TABLE handled   (order_id VARCHAR(32) PRIMARY KEY);
  CREATE TABLE shipments (id BIGINT AUTO_INCREMENT PRIMARY KEY, order_id VARCHAR(32), KEY (order_id));

services:
  orders:
    instances: 2
    # Client settings go here under their real names, such as sendMsgTimeout.
    # A restarted producer that declares no topic gets no checks until it sends.
    producer: {group: pg-order, topic: order-created, declares_topic: true}
  shipping:
    consumers:
      - {group: cg-ship, topic: order-created, maxReconsumeTimes: 16}

# The keys are o-1, o-2 and so on. Each request sends one transactional message,
# unless the script defines request(key).
workload: {service: orders, requests: 20, every: 200ms}

# Your logic, in Starlark, which is nearly Python. Or the name of a .star file.
app: |
  # executeLocalTransaction. An uncaught failure gives UNKNOWN, as in the real client.
  def execute(msg):
      db.transaction(place_order, msg.key)
      return COMMIT

  def place_order(key):
      # This fails with a duplicate key if a check has given up on the order.
      db.exec("INSERT INTO outcomes VALUES (?, TRUE)", key)
      db.exec("INSERT INTO orders VALUES (?)", key)

  # checkLocalTransaction. The insert waits for a transaction that is under way,
  # and shuts out one that has not begun.
  def check(msg):
      db.exec("INSERT IGNORE INTO outcomes VALUES (?, FALSE)", msg.key)
      committed = db.value("SELECT committed FROM outcomes WHERE order_id = ?", msg.key)
      return COMMIT if committed else ROLLBACK

  # consumeMessage. An uncaught failure gives RETRY.
  def consume(msg):
      db.transaction(ship, msg.key)
      return ACK

  def ship(key):
      if db.exec("INSERT IGNORE INTO handled VALUES (?)", key) == 0:
          return  # a repeated delivery
      db.exec("INSERT INTO shipments (order_id) VALUES (?)", key)

  # The ground truth, which each run is judged by. It only reads.
  # Should the consumer get a message for this key?
  def owed(key):
      return db.value("SELECT 1 FROM orders WHERE id = ?", key) != None

  # How many times was the message applied?
  def effects(key):
      return db.value("SELECT COUNT(*) FROM shipments WHERE order_id = ?", key)

faults:
  random: standard   # or harsh, none, or a list of kinds
  # script:          # faults of your own
  #   - {do: kill, target: orders, at: local-commit, key: o-4, restart: 400ms}

# expect: [lost-message]        # known bugs, which must be found
# limits: {pending_halves: 100}  # figures that fail the run
