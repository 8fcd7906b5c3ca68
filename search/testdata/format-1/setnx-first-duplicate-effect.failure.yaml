# A failure that simrun found.
#   simrun replay FILE   shows it again, and needs no other file
#   simrun run FILE      tries its plan on the scenario as it is today
format: 1
violation:
  kind: duplicate-effect
  cause: mark-removed-after-effect
  key: o-2
  story: "order o-2 had its effect \"deduct\" 2 times in cg-ship"
plan:
  seed: 6
  timing:
    scan_phase: 7s
    op_phase: 1s
    network: 700µs
    sql: 1ms
    call: 2ms
    flush: 6ms
  faults:
    - do: call-timeout
      target: shipping
      at: consumed
      by: 1ms
      drawn: true
  only:
    - o-2
  horizon: 2m5.8s
digest: ebde1715b3884756
scenario:
  source:
    path: pitfalls/setnx-first
    builtin: true
  script_file: pitfalls/setnx-first.yaml
  script_line: 13
  text: |
    about: "The consumer sets a Redis key, makes two remote calls, and deletes the key on failure."
    schema: |
      CREATE TABLE orders (id VARCHAR(32) PRIMARY KEY, state VARCHAR(16) NOT NULL);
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
          # The mark comes before the work, and outlives a process that dies in between.
          if not redis.set("seen:" + msg.key, 1, nx=True, ttl="24h"):
              return ACK
          if attempt(deduct_and_ship, msg.key).ok:
              return ACK
          # The retry repeats whichever step had worked.
          redis.delete("seen:" + msg.key)
          return RETRY

      def deduct_and_ship(key):
          call(effect, "deduct", key)
          call(effect, "ship", key)

      def owed(key):
          return db.value("SELECT state FROM orders WHERE id = ?", key) == "placed"
    expect: [lost-effect, duplicate-effect]
    broker: {}
