# A failure that simrun found.
#   simrun replay FILE   shows it again, and needs no other file
#   simrun run FILE      tries its plan on the scenario as it is today
format: 1
violation:
  kind: lost-message
  cause: power-loss
  key: o-2
  story: order o-2 is committed and was never delivered to cg-ship
plan:
  seed: 10
  timing:
    scan_phase: 24s
    op_phase: 6s
    network: 300µs
    sql: 1ms
    call: 100ms
    flush: 8ms
  faults:
    - do: ambiguous-commit
      target: orders
      at: local-begin
      drawn: true
    - do: power-loss
      target: broker
      at: 8s
      restart: 300ms
      drawn: true
  only:
    - o-2
  horizon: 2m5.8s
digest: 7ebc404face35b18
scenario:
  source:
    path: pitfalls/async-flush
    builtin: true
  script_file: pitfalls/async-flush.yaml
  script_line: 15
  text: |
    about: "With the default flushing, a power loss takes up to ten seconds of acknowledged halves."
    broker: {flushDiskType: ASYNC_FLUSH}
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
    faults: {random: harsh, max_outage: 60s}
    expect: [lost-message, not-linearizable]
    allow: [lost-effect]
