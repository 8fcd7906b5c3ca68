# A failure that simrun found.
#   simrun replay FILE   shows it again, and needs no other file
#   simrun run FILE      tries its plan on the scenario as it is today
format: 1
violation:
  kind: lost-message
  cause: error-means-rollback
  key: o-2
  story: order o-2 is committed and was never delivered to cg-ship
plan:
  seed: 51
  timing:
    scan_phase: 1s
    op_phase: 3s
    network: 2ms
    sql: 100µs
    call: 2ms
    flush: 2ms
  faults:
    - do: sql-error
      target: orders
      at: sql
      key: o-2
      drawn: true
    - do: kill
      target: orders
      at: local-answer
      key: o-2
      restart: 1s
      drawn: true
  only:
    - o-2
  horizon: 25.8s
digest: 45107be3d919853b
scenario:
  source:
    path: pitfalls/error-means-rollback
    builtin: true
  set:
    - broker.transactionCheckInterval=4000
    - broker.transactionTimeOut=2000
    - faults.max_outage=10s
    - faults.window=20s
    - "faults.random=[kill,lose-end,lose-answer,lose-check,lose-send-reply,answer-unknown,slow-sql,sql-error,ambiguous-commit]"
  script_file: pitfalls/error-means-rollback.yaml
  script_line: 14
  text: |
    about: "A database error in the check is answered ROLLBACK."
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
          placed = attempt(is_placed, msg.key)
          if not placed.ok:
              return ROLLBACK  # but the error says nothing about the order
          return COMMIT if placed.value else ROLLBACK

      def is_placed(key):
          db.exec("INSERT IGNORE INTO orders VALUES (?, 'aborted')", key)
          return owed(key)

      def consume(msg):
          db.exec("INSERT IGNORE INTO shipments VALUES (?)", msg.key)
          return ACK

      def owed(key):
          return db.value("SELECT state FROM orders WHERE id = ?", key) == "placed"

      def effects(key):
          return db.value("SELECT COUNT(*) FROM shipments WHERE order_id = ?", key)
    expect: [lost-message]
    broker: {transactionCheckInterval: 4000, transactionTimeOut: 2000}
    faults:
      max_outage: 10s
      window: 20s
      random: [kill, lose-end, lose-answer, lose-check, lose-send-reply, answer-unknown, slow-sql, sql-error, ambiguous-commit]
