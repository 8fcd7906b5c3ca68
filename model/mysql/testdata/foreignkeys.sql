-- Answers recorded from MySQL 9.6.0 by: go test ./conformance/sqldiff -run Recorded -update

-- Defining
CREATE TABLE line (id INT PRIMARY KEY, bill INT, FOREIGN KEY (bill) REFERENCES bill (id)) => error 1824
CREATE TABLE bill (id INT PRIMARY KEY, code VARCHAR(8) UNIQUE, n INT) => 0 rows
CREATE TABLE line (id INT PRIMARY KEY, bill BIGINT, FOREIGN KEY (bill) REFERENCES bill (id)) => error 3780
CREATE TABLE line (id INT PRIMARY KEY, bill INT NOT NULL, FOREIGN KEY (bill) REFERENCES bill (id) ON DELETE SET NULL) => error 1830
CREATE TABLE line (id INT PRIMARY KEY, bill INT, FOREIGN KEY (bill) REFERENCES bill (id) ON DELETE CASCADE ON UPDATE CASCADE) => 0 rows
CREATE TABLE memo (id INT PRIMARY KEY, line INT, CONSTRAINT memo_line FOREIGN KEY (line) REFERENCES line (id) ON DELETE SET NULL) => 0 rows
CREATE TABLE refund (id INT AUTO_INCREMENT PRIMARY KEY, code VARCHAR(8), FOREIGN KEY (code) REFERENCES bill (code)) => 0 rows
SELECT table_name, index_name FROM information_schema.statistics WHERE table_schema = DATABASE() AND column_name IN ('bill', 'line') ORDER BY 1 => line,bill;memo,memo_line
SELECT constraint_name FROM information_schema.table_constraints WHERE table_schema = DATABASE() AND constraint_type = 'FOREIGN KEY' ORDER BY 1 => line_ibfk_1;memo_line;refund_ibfk_1

-- Checks
INSERT INTO bill VALUES (1, 'a', 0), (2, 'b', 0), (3, 'c', 0) => 3 rows
INSERT INTO line VALUES (10, 1), (11, 9) => error 1452
INSERT INTO line VALUES (10, 1), (11, 1), (12, 2), (13, NULL) => 4 rows
INSERT IGNORE INTO line VALUES (14, 9), (15, 3) => 1 rows
INSERT INTO memo VALUES (1, 10), (2, 12) => 2 rows
INSERT INTO refund (code) VALUES ('B') => 1 rows, id 1
INSERT INTO refund (code) VALUES ('z') => error 1452
INSERT INTO refund (code) VALUES ('c') => 1 rows, id 3
UPDATE line SET bill = 9 WHERE id = 10 => error 1452
INSERT INTO line VALUES (10, 1) ON DUPLICATE KEY UPDATE bill = 9 => error 1452
UPDATE line SET id = 99 WHERE id = 10 => error 1451
UPDATE bill SET code = 'x' WHERE id = 2 => error 1451
UPDATE bill SET n = 1 => 3 rows

-- Cascades
DELETE FROM bill WHERE id = 2 => error 1451
SELECT id, line FROM memo ORDER BY id => 1,10;2,12
UPDATE bill SET id = 7 WHERE id = 1 => 1 rows
SELECT id, bill FROM line ORDER BY id => 10,7;11,7;12,2;13,NULL;15,3
BEGIN => 0 rows
DELETE FROM bill WHERE id = 7 => 1 rows
SELECT id, line FROM memo ORDER BY id => 1,NULL;2,12
ROLLBACK => 0 rows
SELECT id, line FROM memo ORDER BY id => 1,10;2,12
REPLACE INTO bill VALUES (7, 'a', 5) => 2 rows
SELECT id, bill FROM line ORDER BY id => 12,2;13,NULL;15,3
REPLACE INTO bill VALUES (2, 'b', 5) => error 1451

-- A table that refers to itself
CREATE TABLE tree (id INT PRIMARY KEY, up INT, FOREIGN KEY (up) REFERENCES tree (id) ON DELETE CASCADE ON UPDATE CASCADE) => 0 rows
INSERT INTO tree VALUES (1, 1), (2, 1), (3, 2), (4, NULL), (5, 4) => 5 rows
UPDATE tree SET id = 9 WHERE id = 2 => error 1451
DELETE FROM tree WHERE id <= 3 => 1 rows
SELECT id FROM tree ORDER BY id => 4;5
INSERT INTO tree VALUES (6,5),(7,6),(8,7),(9,8),(10,9),(11,10),(12,11),(13,12),(14,13),(15,14),(16,15),(17,16),(18,17),(19,18),(20,19) => 15 rows
DELETE FROM tree WHERE id = 5 => error 3008
DELETE FROM tree WHERE id = 6 => 1 rows

-- Changing the tables
TRUNCATE bill => error 1701
DROP TABLE bill => error 3730
ALTER TABLE memo DROP INDEX memo_line => error 1553
ALTER TABLE memo DROP COLUMN line => error 1828
RENAME TABLE bill TO invoice => 0 rows
ALTER TABLE invoice RENAME COLUMN code TO label => 0 rows
INSERT INTO refund (code) VALUES ('q') => error 1452
INSERT INTO refund (code) VALUES ('a') => 1 rows, id 5
ALTER TABLE memo DROP FOREIGN KEY memo_line => 0 rows
INSERT INTO memo VALUES (3, 77) => 1 rows
ALTER TABLE memo ADD CONSTRAINT again FOREIGN KEY (line) REFERENCES line (id) => error 1452
DELETE FROM memo WHERE id = 3 => 1 rows
ALTER TABLE memo ADD CONSTRAINT again FOREIGN KEY (line) REFERENCES line (id) => 2 rows

-- Without checks
SET FOREIGN_KEY_CHECKS = 0 => 0 rows
INSERT INTO line VALUES (50, 50) => 1 rows
DELETE FROM invoice WHERE id = 3 => 1 rows
DROP TABLE invoice => 0 rows
SET FOREIGN_KEY_CHECKS = 1 => 0 rows
SELECT id, bill FROM line ORDER BY id => 12,2;13,NULL;15,3;50,50
INSERT INTO line VALUES (51, 2) => error 1452
DROP TABLE line, memo => 0 rows
