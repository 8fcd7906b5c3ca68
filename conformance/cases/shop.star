# The application of the cases. Each names the listeners that it needs.

def execute(msg):
    db.exec("INSERT INTO orders VALUES (?)", msg.key)
    return COMMIT

def execute_slowly(msg):
    sleep("5s")
    return execute(msg)

def execute_then_wait(msg):
    execute(msg)
    sleep("5s")
    return COMMIT

def execute_unsure(msg):
    execute(msg)
    return UNKNOWN

def execute_then_throw(msg):
    execute(msg)
    throw("the listener failed after its commit")

def execute_by_key(msg):
    if msg.key == "unsure":
        return execute_unsure(msg)
    if msg.key == "slow":
        sleep("2500ms")
    return execute(msg)

def check(msg):
    return COMMIT if owed(msg.key) else ROLLBACK

def check_patiently(msg):
    return COMMIT if owed(msg.key) else UNKNOWN

def check_slowly(msg):
    sleep("5500ms")
    return check(msg)

def check_unsure(msg):
    return UNKNOWN

def check_throws_once(msg):
    if msg.check_times == 1:
        throw("the check failed")
    return check(msg)

def consume(msg):
    db.exec("INSERT INTO shipments (order_id) VALUES (?)", msg.key)
    return ACK

def consume_slowly(msg):
    consume(msg)
    sleep("2s")
    return ACK

def consume_never(msg):
    return RETRY

def consume_at_third_try(msg):
    if msg.reconsume_times < 2:
        throw("the consumer failed")
    return consume(msg)

def send_immune(key):
    mq.send_in_transaction("order-created", key, properties={"CHECK_IMMUNITY_TIME_IN_SECONDS": "60"})

def send_briefly_immune(key):
    mq.send_in_transaction("order-created", key, properties={"CHECK_IMMUNITY_TIME_IN_SECONDS": "4"})

def send_delayed_half(key):
    mq.send_in_transaction("order-created", key, delay_level=2)

def send_delayed(key):
    db.exec("INSERT INTO orders VALUES (?)", key)
    mq.send("order-created", key, delay_level=int(key.removeprefix("level-")))

def send_by_group(key):
    mq.send_in_transaction("order-created", key, group="pg-" + key)

def resume_discarded(key):
    for msg in mq.discarded():
        mq.resume(msg)

def check_after_resume(msg):
    return check(msg) if now() > 18000 else UNKNOWN

def owed(key):
    return db.value("SELECT 1 FROM orders WHERE id = ?", key) != None

def effects(key):
    return db.value("SELECT COUNT(*) FROM shipments WHERE order_id = ?", key)
