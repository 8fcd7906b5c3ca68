# A failure that simrun found.
#   simrun replay FILE   shows it again, and needs no other file
#   simrun run FILE      tries its plan on the scenario as it is today
format: 1
violation:
  kind: lost-message
  cause: outbox-skipped
  key: o-9
  story: order o-9 is committed and was never delivered to cg-ship
plan:
  seed: 37
  timing:
    scan_phase: 22s
    op_phase: 4s
    network: 1ms
    sql: 1ms
    call: 6ms
    flush: 9ms
  faults:
    - do: slow-sql
      target: orders
      at: sql
      key: o-5
      nth: 2
      by: 1s
      drawn: true
    - do: slow-sql
      target: orders
      at: sql
      nth: 29
      by: 2s
      drawn: true
  only:
    - o-2
    - o-3
    - o-4
    - o-5
    - o-6
    - o-7
    - o-8
    - o-9
  horizon: 2m5.8s
digest: 43a2d7c1063939b7
scenario:
  source:
    path: pitfalls/stalled-outbox
    builtin: true
  script_file: pitfalls/stalled-outbox.yaml
  script_line: 18
  text: |
    about: "A local message table's scanner skips ids that committed out of order."
    schema: |
      CREATE TABLE orders (id VARCHAR(32) PRIMARY KEY, state VARCHAR(16) NOT NULL);
      CREATE TABLE outbox (id INT AUTO_INCREMENT PRIMARY KEY, order_id VARCHAR(32) NOT NULL);
      CREATE TABLE progress (id INT PRIMARY KEY, last_id INT NOT NULL);
      INSERT INTO progress VALUES (1, 0);
      CREATE TABLE shipments (order_id VARCHAR(32) PRIMARY KEY);
    services:
      orders:
        instances: 2
        producer: {group: pg-order, topic: order-created, transactional: false}
        jobs:
          - {run: relay, every: 5s}
      shipping:
        consumers:
          - {group: cg-ship, topic: order-created}
    workload: {service: orders, requests: 20, every: 200ms}
    app: |
      def request(key):
          db.transaction(place, key)

      def place(key):
          db.exec("INSERT INTO orders VALUES (?, 'placed')", key)
          db.exec("INSERT INTO outbox (order_id) VALUES (?)", key)

      def relay():
          # Ids are given out at the insert, not at the commit. safe/outbox keeps no cursor.
          last = db.value("SELECT last_id FROM progress WHERE id = 1")
          for row in db.query("SELECT id, order_id FROM outbox WHERE id > ? ORDER BY id LIMIT 100", last):
              mq.send("order-created", row["order_id"])
              db.exec("UPDATE progress SET last_id = ? WHERE id = 1 AND last_id < ?", row["id"], row["id"])

      def consume(msg):
          db.exec("INSERT IGNORE INTO shipments VALUES (?)", msg.key)
          return ACK

      def owed(key):
          return db.value("SELECT state FROM orders WHERE id = ?", key) == "placed"

      def effects(key):
          return db.value("SELECT COUNT(*) FROM shipments WHERE order_id = ?", key)
    settle: 1h
    expect: [lost-message]
    broker: {}
