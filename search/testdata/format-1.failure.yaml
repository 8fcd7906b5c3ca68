# A failure that simrun found.
#   simrun replay FILE   shows it again, and needs no other file
#   simrun run FILE      tries its plan on the scenario as it is today
format: 1
violation:
  kind: duplicate-effect
  cause: no-dedupe
  key: o-6
  story: order o-6 had its effect 2 times in cg-ship
plan:
  seed: 4
  timing:
    scan_phase: 8s
    op_phase: 1s
    network: 1ms
    sql: 1ms
    call: 8ms
    flush: 2ms
  faults:
    - do: restart
      target: broker
      at: visible
      key: o-6
      restart: 1s
      drawn: true
  only:
    - o-5
    - o-6
  horizon: 2m3.4s
digest: 63a9d89461b0aacc
scenario:
  source:
    path: testdata/shop.yaml
  script_file: testdata/shop.yaml
  script_line: 14
  text: |
    about: "A shop whose consumer ships each delivery."
    schema: |
      CREATE TABLE outcomes (id VARCHAR(32) PRIMARY KEY, committed BOOLEAN NOT NULL);
      CREATE TABLE shipments (order_id VARCHAR(32), KEY (order_id));
    services:
      orders:
        instances: 2
        producer: {group: pg-order, topic: order-created, declares_topic: true}
      shipping:
        consumers:
          - {group: cg-ship, topic: order-created}
    workload: {service: orders, requests: 8, every: 200ms}
    app: |
      def execute(msg):
          db.exec("INSERT INTO outcomes VALUES (?, TRUE)", msg.key)
          return COMMIT

      def check(msg):
          db.exec("INSERT IGNORE INTO outcomes VALUES (?, FALSE)", msg.key)
          return COMMIT if owed(msg.key) else ROLLBACK

      def consume(msg):
          db.exec("INSERT IGNORE INTO shipments VALUES (?)", msg.key)
          return ACK

      def owed(key):
          return db.value("SELECT committed FROM outcomes WHERE id = ?", key) == 1

      def effects(key):
          return db.value("SELECT COUNT(*) FROM shipments WHERE order_id = ?", key)
    broker: {}
