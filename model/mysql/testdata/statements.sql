-- Answers recorded from MySQL 9.6.0 by: go test ./conformance/sqldiff -run Recorded -update

CREATE TABLE stock (id INT AUTO_INCREMENT PRIMARY KEY, sku VARCHAR(8), n INT NOT NULL DEFAULT 0, price DECIMAL(6,2), UNIQUE KEY (sku)) => 0 rows
CREATE TABLE item (id INT PRIMARY KEY, sale INT, sku VARCHAR(8), n INT, KEY (sale)) => 0 rows

-- REPLACE
REPLACE INTO stock (sku, n) VALUES ('a', 10), ('b', 20) => 2 rows, id 1
REPLACE INTO stock (sku, price) VALUES ('A', 1.5) => 2 rows, id 3
REPLACE INTO stock VALUES (2, 'a', 5, 2) => 3 rows, id 2
REPLACE INTO stock SET id = 2, sku = 'a', n = 5, price = 2 => 2 rows, id 2
REPLACE INTO stock (sku, n) SELECT 'b', 7 UNION SELECT 'c', 8 => 2 rows, id 4
SELECT sku, n, price FROM stock ORDER BY sku => a,5,2.00;b,7,NULL;c,8,NULL
REPLACE INTO item VALUES (1, 1, 'a', 1), (2, 1, 'b', 2), (3, 2, 'a', 3), (4, 2, 'z', 9) => 4 rows
REPLACE INTO item VALUES (1, 1, 'a', 1) => 1 rows
REPLACE INTO item VALUES (4, 2, 'z', 4) => 2 rows

-- A row alias
INSERT INTO item VALUES (1, 1, 'a', 5) AS new ON DUPLICATE KEY UPDATE n = item.n + new.n => 2 rows
INSERT INTO item (id, n) VALUES (2, 5) AS `new` (i, m) ON DUPLICATE KEY UPDATE n = n + m + new.i => 2 rows
INSERT INTO item SET id = 5, sku = 'c' AS new => 1 rows
SELECT * FROM item => 1,1,a,6;2,1,b,9;3,2,a,3;4,2,z,4;5,NULL,c,NULL

-- Subqueries in FROM
SELECT COUNT(*) FROM (SELECT sale FROM item GROUP BY sale) s => 3
SELECT s.sku, t.total FROM stock s LEFT JOIN (SELECT sku, SUM(n) total FROM item WHERE sale = 2 GROUP BY sku) t ON t.sku = s.sku ORDER BY 1 => a,3;b,NULL;c,NULL
SELECT * FROM (SELECT * FROM (SELECT id, n FROM item ORDER BY id DESC LIMIT 3) a WHERE n > 3) b => 4,4
SELECT id, (SELECT COUNT(*) FROM (SELECT 1 FROM item j WHERE j.sale = i.sale) t) FROM item i ORDER BY id => 1,2;2,2;3,2;4,2;5,0
DELETE FROM item WHERE id IN (SELECT id FROM (SELECT MAX(id) id FROM item) newest) => 1 rows

-- UNION
SELECT sku FROM stock UNION SELECT sku FROM item ORDER BY sku DESC LIMIT 1, 2 => c;b
SELECT 1 UNION ALL SELECT 1 UNION SELECT 2.5 UNION ALL SELECT 1 => 1.0;2.5;1.0
SELECT 1 UNION SELECT '1' UNION SELECT 'A' UNION SELECT 'a' UNION SELECT NULL => 1;A;NULL
(SELECT id FROM item ORDER BY id DESC LIMIT 1) UNION ALL (SELECT id FROM item ORDER BY id LIMIT 2) ORDER BY 1 => 1;2;4
(SELECT id FROM item) ORDER BY id DESC LIMIT 1 => 4
SELECT id FROM item WHERE id IN (SELECT 1 UNION SELECT 3) AND EXISTS (SELECT 1 FROM stock WHERE sku = item.sku UNION SELECT 1 FROM DUAL WHERE 0) => 1;3
SELECT SUM(n) FROM (SELECT n FROM item UNION ALL SELECT n FROM stock) t => 42

-- Writes through a join
UPDATE stock s JOIN item i ON i.sku = s.sku SET s.n = s.n - i.n WHERE i.sale = 1 => 2 rows
UPDATE stock s, item i SET s.price = 9 WHERE i.sku = s.sku => 2 rows
UPDATE stock s LEFT JOIN item i ON i.sku = s.sku SET s.price = 0 WHERE i.id IS NULL => 1 rows
UPDATE stock s JOIN (SELECT sku, SUM(n) total FROM item GROUP BY sku) t ON t.sku = s.sku SET s.n = s.n + t.total => 2 rows
UPDATE stock s JOIN item i ON i.sku = s.sku SET s.n = s.n + 1, i.n = 0 WHERE i.id = 2 => 2 rows
UPDATE stock s JOIN item i ON i.sku = s.sku SET s.sku = 'same' => error 1062
SELECT sku, n, price FROM stock ORDER BY sku => a,8,9.00;b,8,9.00;c,8,0.00
DELETE i FROM item i LEFT JOIN stock s ON s.sku = i.sku WHERE s.id IS NULL => 1 rows
DELETE a FROM item a JOIN item b ON a.sku = b.sku AND a.id > b.id => 1 rows
DELETE FROM s, i USING stock s JOIN item i ON i.sku = s.sku WHERE s.sku = 'b' => 2 rows
SELECT * FROM item => 1,1,a,6

-- With foreign keys
CREATE TABLE parent (id INT PRIMARY KEY, v INT) => 0 rows
CREATE TABLE child (id INT PRIMARY KEY, parent INT, FOREIGN KEY (parent) REFERENCES parent (id) ON DELETE CASCADE) => 0 rows
INSERT INTO parent VALUES (1, 0), (2, 0) => 2 rows
INSERT INTO child VALUES (1, 1), (2, 2) => 2 rows
REPLACE INTO parent VALUES (1, 0) => 2 rows
REPLACE INTO child VALUES (2, 9) => error 1452
SELECT * FROM child => 2,2

-- All of BIGINT UNSIGNED
CREATE TABLE hashes (h BIGINT UNSIGNED PRIMARY KEY, n BIGINT UNSIGNED, KEY (n DESC)) => 0 rows
INSERT INTO hashes VALUES (18446744073709551615, 1), ('9223372036854775808', 9223372036854775807), (9223372036854775807, 10000000000000000000), (1, NULL) => 4 rows
INSERT INTO hashes VALUES (18446744073709551616, 0) => error 1264
INSERT INTO hashes VALUES (9223372036854775808, 0) => error 1062
SELECT h FROM hashes ORDER BY h => 1;9223372036854775807;9223372036854775808;18446744073709551615
SELECT h FROM hashes WHERE h > 5 AND h < 18446744073709551615 ORDER BY h DESC => 9223372036854775808;9223372036854775807
SELECT h FROM hashes WHERE h IN (1, '18446744073709551615') ORDER BY h => 1;18446744073709551615
UPDATE hashes SET n = n + 1 WHERE h = 9223372036854775808 => 1 rows
SELECT n FROM hashes WHERE n >= 1 ORDER BY n DESC => 10000000000000000000;9223372036854775808;1
SELECT n FROM hashes WHERE n < 9300000000000000000 ORDER BY n => 1;9223372036854775808
SELECT h + 1 FROM hashes => error 1690
SELECT h - 1, h % 10, h DIV 4, h & 255 FROM hashes ORDER BY h => 0,1,0,1;9223372036854775806,7,2305843009213693951,255;9223372036854775807,8,2305843009213693952,0;18446744073709551614,5,4611686018427387903,255
SELECT MAX(h), SUM(h) FROM hashes => 18446744073709551615,36893488147419103231
