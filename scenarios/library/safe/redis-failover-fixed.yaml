about: The consumer acknowledges only once the replica of Redis has its write.
schema: |
  CREATE TABLE orders (id VARCHAR(32) PRIMARY KEY, state VARCHAR(16) NOT NULL);
services:
  orders:
    instances: 2
    producer: {group: pg-order, topic: order-created, declares_topic: true}
  points:
    consumers:
      - {group: cg-points, topic: order-created}
workload: {service: orders, requests: 10, every: 200ms}
faults: {random: [kill, redis-error, redis-timeout, redis-failover]}
app: |
  GRANT = """
  if redis.call('sadd', KEYS[1], ARGV[1]) == 1 then
    redis.call('hincrby', KEYS[2], ARGV[1], 1)
  end
  """

  def execute(msg):
      db.exec("INSERT INTO orders VALUES (?, 'placed')", msg.key)
      return COMMIT

  def check(msg):
      db.exec("INSERT IGNORE INTO orders VALUES (?, 'aborted')", msg.key)
      return COMMIT if owed(msg.key) else ROLLBACK

  def consume(msg):
      redis.command("EVAL", GRANT, 2, "seen", "points", msg.key)
      return ACK if redis.command("WAIT", 1, 1000) == 1 else RETRY

  def owed(key):
      return db.value("SELECT state FROM orders WHERE id = ?", key) == "placed"

  def effects(key):
      return int(redis.command("HGET", "points", key) or 0)
