# A failure that simrun found.
#   simrun replay FILE   shows it again, and needs no other file
#   simrun run FILE      tries its plan on the scenario as it is today
format: 1
violation:
  kind: lost-message
  cause: replica-check
  key: o-20
  story: order o-20 is committed and was never delivered to cg-ship
plan:
  seed: 8
  timing:
    scan_phase: 10s
    op_phase: 6s
    network: 600µs
    sql: 600µs
    call: 70ms
    flush: 2ms
  faults:
    - do: lose-end
      at: end-sent
      drawn: true
    - do: replica-lag
      target: mysql
      at: request
      key: o-20
      for: 45s
      by: 45s
      drawn: true
  only:
    - o-20
  horizon: 2m5.8s
digest: 72bcfa4f96ff8809
scenario:
  source:
    path: pitfalls/replica-check
    builtin: true
  script_file: pitfalls/replica-check.yaml
  script_line: 14
  text: |
    about: "The check reads a replica that lags."
    schema: |
      CREATE TABLE orders (id VARCHAR(32) PRIMARY KEY, state VARCHAR(16) NOT NULL);
      CREATE TABLE shipments (order_id VARCHAR(32) PRIMARY KEY);
    services:
      orders:
        instances: 2
        producer: {group: pg-order, topic: order-created, declares_topic: true}
      shipping:
        consumers:
          - {group: cg-ship, topic: order-created}
    workload: {service: orders, requests: 20, every: 200ms}
    app: |
      def execute(msg):
          db.exec("INSERT INTO orders VALUES (?, 'placed')", msg.key)
          return COMMIT

      def check(msg):
          db.exec("INSERT IGNORE INTO orders VALUES (?, 'aborted')", msg.key)
          # A read-write splitting proxy sends this to the replica.
          state = replica.value("SELECT state FROM orders WHERE id = ?", msg.key)
          return COMMIT if state == "placed" else ROLLBACK

      def consume(msg):
          db.exec("INSERT IGNORE INTO shipments VALUES (?)", msg.key)
          return ACK

      def owed(key):
          return db.value("SELECT state FROM orders WHERE id = ?", key) == "placed"

      def effects(key):
          return db.value("SELECT COUNT(*) FROM shipments WHERE order_id = ?", key)
    expect: [lost-message]
    broker: {}
