# A failure that simrun found.
#   simrun replay FILE   shows it again, and needs no other file
#   simrun run FILE      tries its plan on the scenario as it is today
format: 1
violation:
  kind: duplicate-effect
  cause: check-then-act
  key: o-8
  story: order o-8 had its effect 2 times in cg-ship
plan:
  seed: 18
  timing:
    scan_phase: 10s
    op_phase: 8s
    network: 500µs
    sql: 1ms
    call: 70ms
    flush: 9ms
  faults:
    - do: pause
      target: orders
      at: local-commit
      nth: 8
      for: 10s
      drawn: true
    - do: partition
      target: shipping
      at: sql
      key: o-11
      for: 10s
      peer: mysql
      drawn: true
  only:
    - o-1
    - o-2
    - o-3
    - o-4
    - o-5
    - o-6
    - o-7
    - o-8
    - o-9
    - o-11
  horizon: 2m5.8s
digest: 7d83db675fd68387
scenario:
  source:
    path: pitfalls/check-then-act
    builtin: true
  script_file: pitfalls/check-then-act.yaml
  script_line: 15
  text: |
    about: "The consumer reads its dedupe table and then writes, with no unique key; two copies run at once."
    schema: |
      CREATE TABLE orders (id VARCHAR(32) PRIMARY KEY, state VARCHAR(16) NOT NULL);
      CREATE TABLE shipments (id INT AUTO_INCREMENT PRIMARY KEY, order_id VARCHAR(32), KEY (order_id));
    services:
      orders:
        instances: 2
        producer: {group: pg-order, topic: order-created, declares_topic: true}
      shipping:
        instances: 2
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
          # Another copy can pass this test before either of them has inserted.
          if effects(msg.key) == 0:
              db.exec("INSERT INTO shipments (order_id) VALUES (?)", msg.key)
          return ACK

      def owed(key):
          return db.value("SELECT state FROM orders WHERE id = ?", key) == "placed"

      def effects(key):
          return db.value("SELECT COUNT(*) FROM shipments WHERE order_id = ?", key)
    expect: [duplicate-effect]
    broker: {}
