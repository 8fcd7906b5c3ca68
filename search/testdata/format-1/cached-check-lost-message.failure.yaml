# A failure that simrun found.
#   simrun replay FILE   shows it again, and needs no other file
#   simrun run FILE      tries its plan on the scenario as it is today
format: 1
violation:
  kind: lost-message
  cause: cached-check
  key: o-20
  story: order o-20 is committed and was never delivered to cg-ship
plan:
  seed: 3
  timing:
    scan_phase: 6s
    op_phase: 8s
    network: 4ms
    sql: 1ms
    call: 2ms
    flush: 9ms
  faults:
    - do: slow-sql
      target: orders
      at: local-begin
      key: o-20
      by: 20s
      drawn: true
    - do: ambiguous-commit
      target: orders
      at: request
      key: o-20
      drawn: true
  only:
    - o-20
  horizon: 2m5.8s
digest: 52676260de89e8a6
scenario:
  source:
    path: pitfalls/cached-check
    builtin: true
  script_file: pitfalls/cached-check.yaml
  script_line: 15
  text: |
    about: "The check caches \"no such order\" for 30 s, and answers ROLLBACK from the cache."
    broker: {transactionCheckInterval: 10000, transactionCheckMax: 45}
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
          if redis.get("order:" + msg.key) == "missing":
              return ROLLBACK  # it may have been placed since
          if owed(msg.key):
              return COMMIT
          redis.set("order:" + msg.key, "missing", ttl="30s")
          return UNKNOWN

      def consume(msg):
          db.exec("INSERT IGNORE INTO shipments VALUES (?)", msg.key)
          return ACK

      def owed(key):
          return db.value("SELECT state FROM orders WHERE id = ?", key) == "placed"

      def effects(key):
          return db.value("SELECT COUNT(*) FROM shipments WHERE order_id = ?", key)
    expect: [lost-message]
