-- Answers recorded from MySQL 9.6.0 by: go test ./conformance/sqldiff -run Recorded -update

CREATE TABLE `outbox` (`id` bigint unsigned NOT NULL AUTO_INCREMENT COMMENT '主键', `name` varchar(8) NOT NULL DEFAULT '', `tries` int(11) DEFAULT '0' CHECK (tries < 100), PRIMARY KEY (`id`) USING BTREE, UNIQUE KEY `uk` (`name`)) ENGINE=InnoDB AUTO_INCREMENT=10 DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC COMMENT='消息' => 0 rows
CREATE TABLE outbox (id INT) => error 1050
CREATE TABLE IF NOT EXISTS outbox (id INT) => 0 rows

-- AUTO_INCREMENT
INSERT INTO outbox (name) VALUES ('a'), ('b') => 2 rows, id 10
SELECT LAST_INSERT_ID() => 10
INSERT INTO outbox (name) VALUES ('A') => error 1062
INSERT INTO outbox SET name = 'c', tries = DEFAULT => 1 rows, id 13
INSERT IGNORE INTO outbox (name) VALUES ('a'), ('d'), ('b') => 1 rows, id 14
INSERT INTO outbox VALUES (0, 'e', 1), (30, 'f', 1), (NULL, 'g', 1) => 3 rows, id 17
INSERT INTO outbox VALUES (25, 'h', 1) => 1 rows, id 25
INSERT INTO outbox () VALUES () => 1 rows, id 32
SELECT * FROM outbox ORDER BY id => 10,a,0;11,b,0;13,c,0;14,d,0;17,e,1;25,h,1;30,f,1;31,g,1;32,,0

-- Upserts
INSERT INTO outbox (name, tries) VALUES ('a', 5) ON DUPLICATE KEY UPDATE tries = tries + VALUES(tries) => 2 rows, id 10
INSERT INTO outbox (name) VALUES ('a') ON DUPLICATE KEY UPDATE id = id => 0 rows
INSERT INTO outbox (name) VALUES ('a'), ('i'), ('i') ON DUPLICATE KEY UPDATE tries = tries + 1 => 5 rows, id 35
INSERT INTO outbox (name) VALUES ('a') ON DUPLICATE KEY UPDATE name = 'b' => error 1062
SELECT name, tries FROM outbox WHERE name IN ('a', 'i') ORDER BY name => a,6;i,1

-- A failed statement leaves nothing behind
INSERT INTO outbox (name) VALUES ('j'), ('a') => error 1062
UPDATE outbox SET tries = tries + 95 ORDER BY tries => error 3819
UPDATE outbox SET name = NULL WHERE id = 10 => error 1048
INSERT INTO outbox (name, tries) VALUES ('k', 100) => error 3819
INSERT IGNORE INTO outbox (name, tries) VALUES ('k', 100) => 0 rows
SELECT COUNT(*), SUM(tries) FROM outbox => 10,11

-- Order, limits and keys that move
UPDATE outbox SET tries = tries + 1, name = CONCAT(name, tries) WHERE name = 'b' => 1 rows
UPDATE outbox SET id = id + 1 WHERE id < 12 => error 1062
UPDATE outbox SET id = id + 1 WHERE id < 12 ORDER BY id DESC => 2 rows
UPDATE outbox SET tries = 50 ORDER BY name DESC LIMIT 2 => 2 rows
UPDATE outbox SET tries = 50 LIMIT 0 => 0 rows
UPDATE outbox SET name = 'C' WHERE name = 'c' => 1 rows
DELETE FROM outbox WHERE tries < 2 ORDER BY tries DESC, id LIMIT 2 => 2 rows
SELECT * FROM outbox ORDER BY id => 11,a,6;13,C,0;14,d,0;25,h,50;30,f,1;31,g,1;32,,0;35,i,50

-- Writes that read
CREATE TABLE done (name VARCHAR(8) NOT NULL, n INT, UNIQUE (name)) => 0 rows
INSERT INTO done SELECT name, tries FROM outbox WHERE tries = 50 => 2 rows
INSERT INTO done SELECT 'x', 1 FROM DUAL WHERE NOT EXISTS (SELECT 1 FROM done WHERE name = 'x') => 1 rows
INSERT INTO done SELECT 'x', 1 FROM DUAL WHERE NOT EXISTS (SELECT 1 FROM done WHERE name = 'x') => 0 rows
INSERT INTO done VALUES ('y', (SELECT COUNT(*) FROM outbox)) => 1 rows
UPDATE done SET n = (SELECT id FROM outbox o WHERE o.name = done.name) WHERE n = 50 => 2 rows
DELETE FROM outbox WHERE name IN (SELECT name FROM done) => 2 rows
SELECT * FROM done ORDER BY name => h,25;i,35;x,1;y,8

-- Transactions
BEGIN => 0 rows
DELETE FROM done => 4 rows
SAVEPOINT one => 0 rows
INSERT INTO done VALUES ('p', 1) => 1 rows
SAVEPOINT two => 0 rows
INSERT INTO done VALUES ('q', 1) => 1 rows
ROLLBACK TO SAVEPOINT ONE => 0 rows
ROLLBACK TO two => error 1305
SELECT COUNT(*) FROM done => 0
RELEASE SAVEPOINT one => 0 rows
ROLLBACK TO one => error 1305
SET TRANSACTION ISOLATION LEVEL READ COMMITTED => error 1568
ROLLBACK => 0 rows
SELECT COUNT(*) FROM done => 4
START TRANSACTION => 0 rows
DELETE FROM done WHERE name = 'x' => 1 rows
BEGIN => 0 rows
ROLLBACK => 0 rows
SELECT COUNT(*) FROM done => 3
START TRANSACTION READ ONLY => 0 rows
DELETE FROM done => error 1792
SELECT * FROM done FOR UPDATE => error 1792
COMMIT => 0 rows
SET autocommit = 0 => 0 rows
DELETE FROM done => 3 rows
ROLLBACK => 0 rows
DELETE FROM done WHERE name = 'y' => 1 rows
SET autocommit = ON => 0 rows
ROLLBACK => 0 rows
SELECT COUNT(*) FROM done => 2
SET NAMES utf8mb4 => 0 rows
SET SESSION innodb_lock_wait_timeout = 3, transaction_isolation = 'READ-COMMITTED' => 0 rows
SELECT @@innodb_lock_wait_timeout, @@transaction_isolation, @@autocommit => 3,READ-COMMITTED,1
