-- Answers recorded from MySQL 9.6.0 by: go test ./conformance/sqldiff -run Recorded -update

CREATE TABLE n (id INT PRIMARY KEY, tiny TINYINT, count INT UNSIGNED, big BIGINT, price DECIMAL(6,2), wide DECIMAL(36,18), ratio DOUBLE, flag BOOLEAN, KEY (price)) => 0 rows
ALTER TABLE n MODIFY COLUMN price decimal(6, 2) => 0 rows
INSERT INTO n VALUES (1, 127, 0, -9223372036854775808, 12.345, 123456789012345678.000000000000000001, 0.25, TRUE) => 1 rows
INSERT INTO n VALUES (2, '12', 1.5, 5, '-7', 1, 3, FALSE) => 1 rows
SELECT * FROM n ORDER BY price => 2,12,2,5,-7.00,1.000000000000000000,3,0;1,127,0,-9223372036854775808,12.35,123456789012345678.000000000000000001,0.25,1
INSERT INTO n (id, tiny) VALUES (3, 128) => error 1264
INSERT INTO n (id, count) VALUES (3, -1) => error 1264
INSERT INTO n (id, price) VALUES (3, 9999.995) => error 1264
INSERT INTO n (id, tiny) VALUES (3, 'abc') => error 1366
INSERT INTO n (id, tiny) VALUES (3, '12abc') => error 1265
INSERT INTO n (id, tiny) VALUES (3, '') => error 1366
INSERT INTO n (id, price) VALUES (3, 'abc') => error 1366
INSERT INTO n (id, tiny) VALUES (3, 1 / 0) => error 1365
INSERT INTO n (id) VALUES (NULL) => error 1048
INSERT INTO n (tiny) VALUES (1) => error 1364
INSERT IGNORE INTO n (id, tiny, count, price) VALUES (3, 500, -4, -123456) => 1 rows
SELECT tiny, count, price FROM n WHERE id = 3 => 127,0,-9999.99
UPDATE n SET count = count - 1 WHERE id = 1 => error 1690
UPDATE n SET count = count - 1 WHERE id = 2 => 1 rows
UPDATE n SET price = price * 1.1, wide = wide + 0.5 WHERE id = '1' => 1 rows
SELECT price, wide FROM n WHERE id = 1.0 => 13.59,123456789012345678.500000000000000001
SELECT id FROM n WHERE id < 2.5 ORDER BY id => 1;2
SELECT id FROM n WHERE price = -7 => 2
SELECT id FROM n WHERE price > '-7.001' AND price <= 13.59 ORDER BY price DESC => 1;2
SELECT SUM(price), AVG(price), SUM(tiny), AVG(tiny), MIN(price), MAX(wide), SUM(ratio) FROM n => -9993.40,-3331.133333,266,88.6667,-9999.99,123456789012345678.500000000000000001,3.25

CREATE TABLE s (id VARCHAR(4) PRIMARY KEY, code CHAR(3), exact VARCHAR(4) COLLATE utf8mb4_bin, old VARCHAR(4) COLLATE utf8mb4_general_ci, raw VARBINARY(4), state ENUM('new','paid') NOT NULL, doc JSON, body TEXT, UNIQUE KEY (exact), UNIQUE KEY (old), KEY (body(2))) => 0 rows
INSERT INTO s VALUES ('订单订单', 'a  ', 'a', 'a', 'a', 'PAID', '{"a": 1}', 'hello') => 1 rows
INSERT INTO s (id, exact, body) VALUES (12, 'A', 'help') => 1 rows
SELECT * FROM s ORDER BY id => 12,NULL,A,NULL,NULL,new,NULL,help;订单订单,a,a,a,a,paid,{"a": 1},hello
INSERT INTO s (id) VALUES ('toolong') => error 1406
INSERT INTO s (id) VALUES ('ab      ') => 1 rows
INSERT INTO s (id, exact) VALUES ('x', 'a ') => error 1062
INSERT INTO s (id, old) VALUES ('x', 'A ') => error 1062
INSERT INTO s (id, raw) VALUES ('x', '订单') => error 1406
INSERT INTO s (id, state) VALUES ('x', 'lost') => error 1265
INSERT INTO s (id, doc) VALUES ('x', '{') => error 3140
INSERT IGNORE INTO s (id) VALUES ('toolong') => 1 rows
SELECT id, LENGTH(id) FROM s ORDER BY id => 12,2;ab  ,4;tool,4;订单订单,12
SELECT id FROM s WHERE exact = 'A' => 12
SELECT id FROM s WHERE raw = 'A' =>
SELECT id FROM s WHERE body = 'HELP' => 12
SELECT id FROM s WHERE id = 12 => 12
SELECT id FROM s WHERE id LIKE 'TO%' => tool
SELECT id FROM s WHERE id LIKE 'tool' => tool
UPDATE s SET code = 'x' WHERE id = 12 => error 1292

CREATE TABLE t (id INT PRIMARY KEY, at DATETIME, fine DATETIME(3), day DATE, made TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP, changed DATETIME(3) DEFAULT '1999-01-01' ON UPDATE CURRENT_TIMESTAMP(3), KEY (at)) => 0 rows
INSERT INTO t (id, at, fine, day) VALUES (1, '2001-02-03 04:05:06.7', '2001-02-03 04:05:06.7896', '2001-02-03 04:05:06'), (2, '2001-2-3', NOW(), NOW()) => 2 rows
SELECT * FROM t ORDER BY at => 2,2001-02-03 00:00:00,2000-01-01 00:00:00.000,2000-01-01,2000-01-01 00:00:00,1999-01-01 00:00:00.000;1,2001-02-03 04:05:07,2001-02-03 04:05:06.790,2001-02-03,2000-01-01 00:00:00,1999-01-01 00:00:00.000
INSERT INTO t (id, at) VALUES (3, '2001-02-30') => error 1292
INSERT INTO t (id, at) VALUES (3, '0000-00-00 00:00:00') => error 1292
INSERT INTO t (id, made) VALUES (3, '2040-01-01') => error 1292
UPDATE t SET at = at WHERE id = 1 => 0 rows
UPDATE t SET day = NULL WHERE id = 2 => 1 rows
SELECT changed FROM t ORDER BY id => 1999-01-01 00:00:00.000;2000-01-01 00:00:00.000
SELECT id FROM t WHERE at >= '2001-02-03' AND at < '2001-02-03 04:05:07' => 2
SELECT id FROM t WHERE day = '2001-02-03' => 1
SELECT MAX(at), MIN(fine) FROM t => 2001-02-03 04:05:07,2000-01-01 00:00:00.000
