-- Answers recorded from MySQL 9.6.0 by: go test ./conformance/sqldiff -run Recorded -update

-- Columns
CREATE TABLE item (id INT NOT NULL, name VARCHAR(8), n INT) => 0 rows
INSERT INTO item VALUES (2, 'bolt', 5), (1, 'nut', NULL), (3, 'BOLT', 700) => 3 rows
ALTER TABLE item ADD PRIMARY KEY (id) => 0 rows
ALTER TABLE item MODIFY id INT NOT NULL AUTO_INCREMENT, AUTO_INCREMENT = 10, MODIFY n BIGINT => 3 rows
ALTER TABLE item ADD state VARCHAR(8) NOT NULL DEFAULT 'new' AFTER id, ADD weight INT NOT NULL, ADD note TEXT FIRST => 0 rows
INSERT INTO item (name, weight) VALUES ('pin', 1) => 1 rows, id 10
SELECT * FROM item ORDER BY id => NULL,1,new,nut,NULL,0;NULL,2,new,bolt,5,0;NULL,3,new,BOLT,700,0;NULL,10,new,pin,NULL,1
ALTER TABLE item ADD name INT => error 1060
ALTER TABLE item DROP nope => error 1091
ALTER TABLE item MODIFY nope INT => error 1054
ALTER TABLE nope ADD a INT => error 1146
ALTER TABLE item MODIFY n TINYINT => error 1264
ALTER TABLE item MODIFY n BIGINT NOT NULL => error 1138
ALTER TABLE item CHANGE name title VARCHAR(20), DROP COLUMN note, ALTER weight SET DEFAULT 9 => 0 rows
ALTER TABLE item ALTER state DROP DEFAULT, COMMENT 'parts', ALGORITHM = INPLACE => 0 rows
INSERT INTO item (title) VALUES ('cog') => error 1364
INSERT INTO item (title, state) VALUES ('cog', 'old') => 1 rows, id 11
ALTER TABLE item MODIFY weight DECIMAL(5,2) NOT NULL FIRST => 5 rows
SELECT * FROM item ORDER BY id => 0.00,1,new,nut,NULL;0.00,2,new,bolt,5;0.00,3,new,BOLT,700;1.00,10,new,pin,NULL;9.00,11,old,cog,NULL

-- Keys
CREATE UNIQUE INDEX u ON item (title) => error 1062
CREATE INDEX u ON item (title, n) => 0 rows
CREATE INDEX u ON item (n) => error 1061
CREATE INDEX v ON item (nope) => error 1072
ALTER TABLE item ADD PRIMARY KEY (n) => error 1068
ALTER TABLE item RENAME COLUMN title TO label => 0 rows
ALTER TABLE item RENAME INDEX u TO by_label => 0 rows
ALTER TABLE item DROP n => 0 rows
SELECT index_name, column_name FROM information_schema.statistics WHERE table_schema = DATABASE() AND index_name <> 'PRIMARY' => by_label,label
DELETE FROM item WHERE id = 3 => 1 rows
ALTER TABLE item ADD UNIQUE KEY by_label (label), DROP INDEX by_label => 0 rows
INSERT INTO item VALUES (1, 20, 'x', 'NUT') => error 1062
DROP INDEX by_label ON item => 0 rows
DROP INDEX by_label ON item => error 1091
INSERT INTO item VALUES (1, 20, 'x', 'NUT') => 1 rows, id 20
ALTER TABLE item ADD CONSTRAINT heavy CHECK (weight > 0) => error 3819
ALTER TABLE item ADD CONSTRAINT light CHECK (weight < 10) => 5 rows
UPDATE item SET weight = 10 => error 3819
ALTER TABLE item DROP CHECK light => 0 rows
UPDATE item SET weight = 10 => 5 rows
ALTER TABLE item CONVERT TO CHARACTER SET utf8mb4 COLLATE utf8mb4_bin => 0 rows
SELECT id FROM item WHERE label = 'NUT' => 20

-- Tables
CREATE TABLE twin LIKE item => 0 rows
INSERT INTO twin (weight, state) VALUES (1, 'twin') => 1 rows, id 1
RENAME TABLE item TO twin => error 1050
RENAME TABLE item TO spare, twin TO item, spare TO twin => 0 rows
SELECT id, state FROM item => 1,twin
BEGIN => 0 rows
INSERT INTO item (weight, state) VALUES (1, 'kept') => 1 rows, id 2
TRUNCATE twin => 0 rows
ROLLBACK => 0 rows
SELECT id, state FROM item ORDER BY id => 1,twin;2,kept
INSERT INTO twin (weight, state) VALUES (1, 'first') => 1 rows, id 1
DROP TABLE twin, nope => error 1051
DROP TABLE IF EXISTS twin, nope => 0 rows
CREATE TABLE twin (id INT PRIMARY KEY, at DATE) PARTITION BY HASH (id) PARTITIONS 4 => 0 rows
INSERT INTO twin VALUES (1, NULL), (2, NULL) => 2 rows
SELECT COUNT(*) FROM twin => 2

-- BIT, YEAR and literals
CREATE TABLE flags (id INT(4) ZEROFILL PRIMARY KEY, gone BIT(1) NOT NULL DEFAULT b'0', mask BIT(12), y YEAR, raw VARBINARY(4), KEY (gone)) => 0 rows
INSERT INTO flags VALUES (1, DEFAULT, 0x0102, 69, x'4142'), (2, b'1', 'A', '70', 0x43), (3, TRUE, 5, 2024, b'1000100'), (4, _binary '\0', NULL, 0, NULL) => 4 rows
INSERT INTO flags (id, gone) VALUES (5, 2) => error 1406
INSERT INTO flags (id, gone) VALUES (5, '1') => error 1406
INSERT INTO flags (id, y) VALUES (5, 1900) => error 1264
INSERT INTO flags (id) VALUES (-1) => error 1264
SELECT id + 0, gone + 0, mask + 0, y + 0, raw FROM flags ORDER BY id => 1,0,258,2069,AB;2,1,65,1970,C;3,1,5,2024,D;4,0,NULL,0,NULL
SELECT COUNT(*) FROM flags WHERE gone = b'1' AND gone = TRUE AND gone => 2
SELECT COUNT(*) FROM flags WHERE gone = 0 AND raw = x'4142' => 1
SELECT 0x41, 0x41 + 1, b'101' + 0, x'41' = 'A', 0x10 = 16, IF(b'0', 'y', 'n') => A,66,5,1,1,n
SELECT column_default, column_type FROM information_schema.columns WHERE table_schema = DATABASE() AND column_name IN ('gone', 'y') ORDER BY ordinal_position => b'0',bit(1);NULL,year

-- TIME and SET
CREATE TABLE shift (id INT PRIMARY KEY, opens TIME, lap TIME(2), days SET('mon', 'tue', 'wed') NOT NULL DEFAULT '', KEY (opens)) => 0 rows
INSERT INTO shift VALUES (1, '9:30', '00:00:01.256', 'WED,mon,mon'), (2, 101112, '-1:02:03', 6), (3, '4 04:00:00', 12.5, ''), (4, '-00:00:01', '2024-05-06 07:08:09', 'tue') => 4 rows
INSERT INTO shift (id, opens) VALUES (5, '839:00:00') => error 1292
INSERT INTO shift (id, opens) VALUES (5, '10:61:00') => error 1292
INSERT INTO shift (id, opens) VALUES (5, 'noon') => error 1292
INSERT INTO shift (id, days) VALUES (5, 'mon,sun') => error 1265
SELECT opens, lap, days, opens + 0, days + 0 FROM shift ORDER BY opens => -00:00:01,07:08:09.00,tue,-1,2;09:30:00,00:00:01.26,mon,wed,93000,5;10:11:12,-01:02:03.00,tue,wed,101112,6;100:00:00,00:00:12.50,,1000000,0
SELECT id FROM shift WHERE opens = '09:30:00' => 1
SELECT id FROM shift WHERE opens BETWEEN '9:00' AND '11:00' ORDER BY id => 1;2
SELECT id FROM shift WHERE lap < '0:0:2' ORDER BY id => 1;2
SELECT id FROM shift WHERE days = 'mon,wed' OR days = 2 ORDER BY id => 1;4
SELECT MAX(opens), MIN(lap) FROM shift => 100:00:00,-01:02:03.00

-- Generated columns
CREATE TABLE cart (id INT PRIMARY KEY, total INT AS (price * n) STORED NOT NULL, price INT, n INT, gone INT, live INT AS (IF(gone, NULL, price)), UNIQUE (live)) => 0 rows
INSERT INTO cart (id, price, n, gone) VALUES (1, 5, 2, 0), (2, 5, 3, 1) => 2 rows
INSERT INTO cart VALUES (3, 1, 1, 1, 1, DEFAULT) => error 3105
INSERT INTO cart VALUES (3, DEFAULT, 1, 1, 1, DEFAULT) => 1 rows
UPDATE cart SET gone = 0 WHERE id = 2 => error 1062
UPDATE cart SET total = 0 => error 3105
UPDATE cart SET n = n + 1, price = price + 1 => 3 rows
ALTER TABLE cart ADD twice INT AS (total * 2) => 0 rows
SELECT id, total, live, twice FROM cart ORDER BY id => 1,18,6,36;2,24,NULL,48;3,4,NULL,8
SELECT id FROM cart WHERE live = 6 => 1
