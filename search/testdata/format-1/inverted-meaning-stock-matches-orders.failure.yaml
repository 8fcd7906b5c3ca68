# A failure that simrun found.
#   simrun replay FILE   shows it again, and needs no other file
#   simrun run FILE      tries its plan on the scenario as it is today
format: 1
violation:
  kind: stock_matches_orders
  cause: racy-check
  story: "the invariant stock_matches_orders does not hold: 0 items are held for 1 orders"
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
    - do: slow-sql
      target: orders
      at: request
      key: o-6
      by: 45s
      drawn: true
  only:
    - o-6
  horizon: 2m5.8s
digest: f22f9b9d05da8405
scenario:
  source:
    path: pitfalls/inverted-meaning
    builtin: true
  script_file: pitfalls/inverted-meaning.yaml
  script_line: 14
  text: |
    about: "The half means \"give the stock back\", and its check races the order."
    schema: |
      CREATE TABLE orders (id VARCHAR(32) PRIMARY KEY, state VARCHAR(16) NOT NULL);
      CREATE TABLE reservations (order_id VARCHAR(32) PRIMARY KEY, state VARCHAR(16) NOT NULL);
    services:
      orders:
        instances: 2
        producer: {group: pg-order, topic: give-back, declares_topic: true}
      stock:
        consumers:
          - {group: cg-stock, topic: give-back, effects: none}
    workload: {service: orders, requests: 20, every: 200ms}
    app: |
      def execute(msg):
          # The message means "give the stock back", so success must drop it.
          call(db.exec, "INSERT INTO reservations VALUES (?, 'held')", msg.key)
          db.exec("INSERT INTO orders VALUES (?, 'placed')", msg.key)
          return ROLLBACK

      def check(msg):
          # The order may be about to commit.
          return ROLLBACK if placed(msg.key) else COMMIT

      def consume(msg):
          # The row also shuts out a reservation that is still on its way.
          db.exec("INSERT INTO reservations VALUES (?, 'returned') ON DUPLICATE KEY UPDATE state = 'returned'", msg.key)
          return ACK

      def owed(key):
          reserved = db.value("SELECT 1 FROM reservations WHERE order_id = ?", key)
          return True if reserved and not placed(key) else None

      def placed(key):
          return db.value("SELECT state FROM orders WHERE id = ?", key) == "placed"

      def stock_matches_orders():
          held = db.value("SELECT COUNT(*) FROM reservations WHERE state = 'held'")
          sold = db.value("SELECT COUNT(*) FROM orders WHERE state = 'placed'")
          return held == sold or "%d items are held for %d orders" % (held, sold)
    invariants: [stock_matches_orders]
    expect: [stock_matches_orders]
    broker: {}
