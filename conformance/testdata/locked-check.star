# The test puts the delays LOCAL and CHECK before this line.

def execute(msg):
    db.exec("BEGIN")
    db.exec("INSERT INTO orders VALUES (?)", msg.key)
    sleep("4s")
    db.exec("ROLLBACK")
    sleep(LOCAL)
    return ROLLBACK

def check(msg):
    found = db.value("SELECT 1 FROM orders WHERE id = ? FOR UPDATE", msg.key)
    sleep(CHECK)
    return COMMIT if found else ROLLBACK

def consume(msg):
    return ACK

def owed(key):
    return False

def effects(key):
    return 0
