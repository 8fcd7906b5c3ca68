# A failure that simrun found.
#   simrun replay FILE   shows it again, and needs no other file
#   simrun run FILE      tries its plan on the scenario as it is today
format: 1
violation:
  kind: lost-message
  cause: ambiguous-commit
  key: o-9
  story: order o-9 is committed and was never delivered to cg-ship
plan:
  seed: 7
  timing:
    scan_phase: 1s
    op_phase: 7s
    network: 1ms
    sql: 400µs
    call: 20ms
    flush: 2ms
  faults:
    - do: ambiguous-commit
      target: orders/1
      at: 3.53s
      for: 100ms
      drawn: true
  only:
    - o-9
  horizon: 25.8s
digest: 24e7b4e5b2538dde
scenario:
  source:
    path: pitfalls/ambiguous-commit
    builtin: true
  set:
    - broker.transactionCheckInterval=4000
    - broker.transactionTimeOut=2000
    - faults.max_outage=10s
    - faults.window=20s
    - "faults.random=[kill,lose-end,lose-answer,lose-check,lose-send-reply,answer-unknown,slow-sql,sql-error,ambiguous-commit]"
  script_file: pitfalls/ambiguous-commit.yaml
  script_line: 14
  text: |
    about: "An exception from the commit is answered ROLLBACK, though the commit was applied."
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
          placed = attempt(db.exec, "INSERT INTO orders VALUES (?, 'placed')", msg.key)
          # The connection may have broken after MySQL committed.
          return COMMIT if placed.ok else ROLLBACK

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
    expect: [lost-message]
    broker: {transactionCheckInterval: 4000, transactionTimeOut: 2000}
    faults:
      max_outage: 10s
      window: 20s
      random: [kill, lose-end, lose-answer, lose-check, lose-send-reply, answer-unknown, slow-sql, sql-error, ambiguous-commit]
