# A failure that simrun found.
#   simrun replay FILE   shows it again, and needs no other file
#   simrun run FILE      tries its plan on the scenario as it is today
format: 1
violation:
  kind: lost-message
  cause: racy-check
  key: o-4
  story: order o-4 is committed and was never delivered to cg-ship
plan:
  seed: 6
  timing:
    scan_phase: 3s
    op_phase: 1s
    network: 700µs
    sql: 1ms
    call: 2ms
    flush: 6ms
  faults:
    - do: slow-sql
      target: orders
      at: local-begin
      key: o-4
      by: 5s
      drawn: true
    - do: ambiguous-commit
      target: orders
      at: request
      key: o-4
      for: 7s
      drawn: true
  only:
    - o-4
  horizon: 25.8s
digest: 7690e2aa77532799
scenario:
  source:
    path: pitfalls/racy-check
    builtin: true
  set:
    - broker.transactionCheckInterval=4000
    - broker.transactionTimeOut=2000
    - faults.max_outage=10s
    - faults.window=20s
    - "faults.random=[kill,lose-end,lose-answer,lose-check,lose-send-reply,answer-unknown,slow-sql,sql-error,ambiguous-commit]"
  script_file: pitfalls/racy-check.yaml
  script_line: 14
  text: |
    about: "A check that reads a missing row as a rollback loses a slow order."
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
          # The row may be missing only because execute is still running.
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
