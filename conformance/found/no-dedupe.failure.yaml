# A failure that simrun found.
#   simrun replay FILE   shows it again, and needs no other file
#   simrun run FILE      tries its plan on the scenario as it is today
format: 1
violation:
  kind: duplicate-effect
  cause: no-dedupe
  key: o-2
  story: order o-2 had its effect 2 times in cg-ship
plan:
  seed: 1
  timing:
    scan_phase: 2s
    op_phase: 8s
    network: 700µs
    sql: 100µs
    call: 2ms
    flush: 2ms
  faults:
    - do: kill
      target: broker
      at: committed
      key: o-2
      restart: 1s
      drawn: true
  only:
    - o-2
  horizon: 25.8s
digest: 6c259c85b33ca5a9
scenario:
  source:
    path: pitfalls/no-dedupe
    builtin: true
  set:
    - broker.transactionCheckInterval=4000
    - broker.transactionTimeOut=2000
    - faults.max_outage=10s
    - faults.window=20s
    - "faults.random=[kill,lose-end,lose-answer,lose-check,lose-send-reply,answer-unknown,slow-sql,sql-error,ambiguous-commit]"
  script_file: pitfalls/no-dedupe.yaml
  script_line: 14
  text: |
    about: "The consumer adds points on every delivery."
    schema: |
      CREATE TABLE orders (id VARCHAR(32) PRIMARY KEY, state VARCHAR(16) NOT NULL);
      CREATE TABLE points (order_id VARCHAR(32) PRIMARY KEY, n INT NOT NULL);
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
          # RocketMQ delivers at least once.
          db.exec("INSERT INTO points VALUES (?, 1) ON DUPLICATE KEY UPDATE n = n + 1", msg.key)
          return ACK

      def owed(key):
          return db.value("SELECT state FROM orders WHERE id = ?", key) == "placed"

      def effects(key):
          return db.value("SELECT n FROM points WHERE order_id = ?", key) or 0
    expect: [duplicate-effect]
    broker: {transactionCheckInterval: 4000, transactionTimeOut: 2000}
    faults:
      max_outage: 10s
      window: 20s
      random: [kill, lose-end, lose-answer, lose-check, lose-send-reply, answer-unknown, slow-sql, sql-error, ambiguous-commit]
