def execute(msg):
    db.exec("INSERT INTO orders VALUES (?, ?)", msg.key, msg.transaction_id)
    return UNKNOWN  # as when every end request of a burst is lost

def check(msg):
    found = db.value("SELECT COUNT(*) FROM orders WHERE tx = ?", msg.transaction_id)
    return COMMIT if found else UNKNOWN

def execute_and_cache(msg):
    answer = execute(msg)
    redis.set("committed:" + msg.transaction_id, 1, ttl="1h")
    return answer

def check_with_cache(msg):
    if redis.get("committed:" + msg.transaction_id):
        return COMMIT
    answer = check(msg)
    if answer == COMMIT:  # only this answer can no longer change
        redis.set("committed:" + msg.transaction_id, 1, ttl="1h")
    return answer

def consume(msg):
    db.exec("INSERT IGNORE INTO shipments VALUES (?)", msg.key)
    return ACK

def owed(key):
    return db.value("SELECT 1 FROM orders WHERE id = ?", key) != None

def effects(key):
    return db.value("SELECT COUNT(*) FROM shipments WHERE order_id = ?", key)
