# A failure that simrun found.
#   simrun replay FILE   shows it again, and needs no other file
#   simrun run FILE      tries its plan on the scenario as it is today
format: 1
violation:
  kind: lost-message
  cause: idle-successor
  key: o-4
  story: order o-4 is committed and was never delivered to cg-ship
plan:
  seed: 1
  timing:
    scan_phase: 500ms
    op_phase: 1ms
    network: 2ms
    sql: 500µs
    call: 10ms
    flush: 2ms
  faults:
    - do: kill
      target: orders
      at: local-commit
      key: o-4
      restart: 300ms
  horizon: 2m3s
digest: fcc20a296a18d8fc
scenario:
  source:
    path: documented/4a-idle-successor
    builtin: true
  script_file: documented/4a-idle-successor.yaml
  script_line: 18
  text: |
    about: "Killed after the commit; its successor declares no topic, is never asked, and the order is lost."
    broker: {transactionTimeOut: 3000, transactionCheckInterval: 3000, transactionCheckMax: 3}
    schema: |
      CREATE TABLE orders (id VARCHAR(32) PRIMARY KEY);
      CREATE TABLE shipments (order_id VARCHAR(32) PRIMARY KEY);
    services:
      orders:
        producer: {group: pg-order, topic: order-created, declares_topic: false}
      shipping:
        consumers:
          - {group: cg-ship, topic: order-created}
    workload:
      service: orders
      keys: [o-4]
      start: 3s
    timing: {scan_phase: 500ms, op_phase: 1ms, network: 2ms}
    app: |
      def execute(msg):
          sleep("100ms")
          db.exec("INSERT INTO orders VALUES (?)", msg.key)
          return COMMIT

      def check(msg):
          return COMMIT if owed(msg.key) else ROLLBACK

      def consume(msg):
          db.exec("INSERT IGNORE INTO shipments VALUES (?)", msg.key)
          return ACK

      def owed(key):
          return db.value("SELECT 1 FROM orders WHERE id = ?", key) != None

      def effects(key):
          return db.value("SELECT COUNT(*) FROM shipments WHERE order_id = ?", key)
    faults:
      script:
        - {do: kill, target: orders, at: local-commit, key: o-4, restart: 385ms}
    counts:
      o-4: {local-commit: 1, check: 0, discard: 1, consumed: 0}
    expect: [lost-message]
    measured:
      - {event: start, from: kill, key: o-4, ms: 385}
