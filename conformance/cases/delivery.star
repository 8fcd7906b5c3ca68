# The application of the cases on ordering, broadcasts, batches and readers.

TOPIC = "order-created"
STEPS = ["created", "paid"]

def place(key):
    db.exec("INSERT INTO orders VALUES (?)", key)

def send(key):
    place(key)
    mq.send(TOPIC, key, shard=key)

def send_steps(key):
    place(key)
    for step in STEPS:
        mq.send(TOPIC, key, tag=step, shard=key)
        sleep("1s")

def send_in_mode(key):
    place(key)
    mq.send(TOPIC, key, shard=key, mode=key.split("-")[0])

def send_pair(key):
    pair = [key + "-first", key + "-second"]
    for member in pair:
        place(member)
    mq.send_batch(TOPIC, pair)

def execute(msg):
    place(msg.key)
    return UNKNOWN

def check(msg):
    return UNKNOWN

def consume(msg):
    sleep("300ms")
    effect(msg.tag or "shipped", msg.key)
    return ACK

def consume_slowly(msg):
    sleep("6500ms")
    return consume(msg)

def consume_never(msg):
    sleep("300ms")
    return RETRY if owed(msg.key) else consume(msg)

def suspend_twice(msg):
    return SUSPEND if msg.tag == "created" and msg.reconsume_times < 2 else consume(msg)

def suspend_created(msg):
    sleep("700ms")
    return SUSPEND if msg.tag == "created" else consume(msg)

def retry_created(msg):
    return RETRY if msg.tag == "created" else consume(msg)

def throw_on_created(msg):
    if msg.tag == "created":
        throw("the consumer failed")
    return consume(msg)

def consume_all(batch):
    for msg in batch:
        consume(msg)
    return ACK

def consume_first(batch):
    consume(batch[0])
    return 0

def mend(msg):
    if TOPIC not in [msg.properties.get("RETRY_TOPIC"), msg.properties.get("REAL_TOPIC")]:
        throw("the message does not name its first topic")
    return consume(msg)

def owed(key):
    return db.value("SELECT 1 FROM orders WHERE id = ?", key) != None

def owed_steps(key):
    return STEPS if owed(key) else []
