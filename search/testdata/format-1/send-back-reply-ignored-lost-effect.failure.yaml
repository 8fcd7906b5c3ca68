# A failure that simrun found.
#   simrun replay FILE   shows it again, and needs no other file
#   simrun run FILE      tries its plan on the scenario as it is today
format: 1
violation:
  kind: lost-effect
  cause: send-back-reply-ignored
  key: o-3
  story: order o-3 was delivered to cg-ship and its effect is missing
plan:
  seed: 78
  timing:
    scan_phase: 2s
    op_phase: 500ms
    network: 2ms
    sql: 1ms
    call: 20ms
    flush: 1ms
  faults:
    - do: broker-busy
      at: send-back
      key: o-3
      drawn: true
    - do: lock-timeout
      target: shipping
      at: 600ms
      by: 1ms
      drawn: true
  only:
    - o-3
  horizon: 2m5.8s
digest: 6f381c1e4910d46a
scenario:
  source:
    path: upstream/send-back-reply-ignored
    builtin: true
  script_file: upstream/send-back-reply-ignored.yaml
  script_line: 16
  text: |
    about: "The Go client to v2.1.2 takes a refused send-back for a success, and the message is never retried."
    bugs: [send-back-reply-ignored]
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
          return COMMIT if owed(msg.key) else ROLLBACK

      def consume(msg):
          db.exec("INSERT IGNORE INTO shipments VALUES (?)", msg.key)
          return ACK

      def owed(key):
          return db.value("SELECT state FROM orders WHERE id = ?", key) == "placed"

      def effects(key):
          return db.value("SELECT COUNT(*) FROM shipments WHERE order_id = ?", key)
    expect: [lost-effect]
    broker: {}
