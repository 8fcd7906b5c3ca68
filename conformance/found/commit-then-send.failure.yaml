# A failure that simrun found.
#   simrun replay FILE   shows it again, and needs no other file
#   simrun run FILE      tries its plan on the scenario as it is today
format: 1
violation:
  kind: lost-message
  cause: never-sent
  key: o-3
  story: order o-3 is committed and was never delivered to cg-ship
plan:
  seed: 62
  timing:
    scan_phase: 1s
    op_phase: 6s
    network: 200µs
    sql: 1ms
    call: 100ms
    flush: 1ms
  faults:
    - do: kill
      target: broker
      at: visible
      restart: 1s
      drawn: true
  only:
    - o-2
    - o-3
  horizon: 25.8s
digest: 40c866e76da003b7
scenario:
  source:
    path: pitfalls/commit-then-send
    builtin: true
  set:
    - broker.transactionCheckInterval=4000
    - broker.transactionTimeOut=2000
    - faults.max_outage=10s
    - faults.window=20s
    - "faults.random=[kill,lose-end,lose-answer,lose-check,lose-send-reply,answer-unknown,slow-sql,sql-error,ambiguous-commit]"
  script_file: pitfalls/commit-then-send.yaml
  script_line: 14
  text: |
    about: "The order is committed first, and its plain message may never be sent."
    schema: |
      CREATE TABLE orders (id VARCHAR(32) PRIMARY KEY, state VARCHAR(16) NOT NULL);
      CREATE TABLE shipments (order_id VARCHAR(32) PRIMARY KEY);
    services:
      orders:
        instances: 2
        producer: {group: pg-order, topic: order-created, transactional: false}
      shipping:
        consumers:
          - {group: cg-ship, topic: order-created}
    workload: {service: orders, requests: 20, every: 200ms}
    app: |
      def request(key):
          # safe/fence and safe/outbox are the two ways out.
          db.exec("INSERT INTO orders VALUES (?, 'placed')", key)
          mq.send("order-created", key)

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
