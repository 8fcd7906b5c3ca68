# The application of the cases on timers. A key ends in its delay.

def delay(key):
    return key.split("-")[-1]

def send(key):
    place(key)
    mq.send("order-created", key, deliver_in=delay(key))

def send_half(key):
    mq.send_in_transaction("order-created", key, deliver_in=delay(key))

def place(key):
    db.exec("INSERT INTO orders VALUES (?)", key)

def execute(msg):
    place(msg.key)
    return COMMIT

def check(msg):
    return COMMIT if owed(msg.key) else ROLLBACK

def consume(msg):
    return ACK

def owed(key):
    return db.value("SELECT 1 FROM orders WHERE id = ?", key) != None
