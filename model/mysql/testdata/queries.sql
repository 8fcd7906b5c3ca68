-- Answers recorded from MySQL 9.6.0 by: go test ./conformance/sqldiff -run Recorded -update

CREATE TABLE orders (id VARCHAR(8) PRIMARY KEY, buyer INT, state VARCHAR(8) NOT NULL, amount DECIMAL(8,2), KEY by_state (state, buyer DESC)) => 0 rows
CREATE TABLE shipments (id INT AUTO_INCREMENT PRIMARY KEY, order_id VARCHAR(8), KEY (order_id)) => 0 rows
INSERT INTO orders VALUES ('o1', 1, 'paid', 10), ('o2', 2, 'PAID', 2.5), ('o3', NULL, 'new', NULL), ('o4', 1, 'paid', 7), ('o5', 3, 'new', 1) => 5 rows
INSERT INTO shipments (order_id) VALUES ('o1'), ('o1'), ('o4'), ('o9'), (NULL) => 5 rows, id 1

-- One table
SELECT id FROM orders ORDER BY amount DESC, id => o1;o4;o2;o5;o3
SELECT id FROM orders ORDER BY buyer, id DESC LIMIT 3 => o3;o4;o1
SELECT id FROM orders ORDER BY id LIMIT 2 OFFSET 1 => o2;o3
SELECT id FROM orders ORDER BY id DESC LIMIT 3, 18446744073709551615 => o2;o1
SELECT id FROM orders LIMIT 0 =>
SELECT o.id, amount * 2 AS twice FROM orders o WHERE o.buyer = 1 ORDER BY twice => o4,14.00;o1,20.00
SELECT id, amount FROM orders WHERE amount IS NOT NULL ORDER BY 2 => o5,1.00;o2,2.50;o4,7.00;o1,10.00
SELECT id FROM orders WHERE state = 'paid' ORDER BY buyer DESC, id => o2;o1;o4
SELECT id FROM orders WHERE state = 'paid' AND buyer < 2 ORDER BY buyer, id DESC => o4;o1
SELECT id FROM orders WHERE state = 'new' AND buyer <= 3 => o5
SELECT id FROM orders WHERE state = 'new' AND buyer IS NULL => o3
SELECT id FROM orders WHERE state IN ('new', 'paid') AND buyer IN (1, 3) ORDER BY id => o1;o4;o5
SELECT id FROM orders WHERE (state, buyer) IN (('new', 3), ('paid', 2)) ORDER BY id => o2;o5
SELECT id FROM orders WHERE (id, buyer) NOT IN (('o1', 1), ('o2', 1)) ORDER BY id => o2;o3;o4;o5
SELECT id FROM orders WHERE id = 'o1' OR id > 'o3' OR id BETWEEN 'o4' AND 'o9' ORDER BY id DESC => o5;o4;o1
SELECT id FROM orders WHERE id = 'o1' OR buyer = 3 ORDER BY id => o1;o5
SELECT id FROM orders WHERE 'o2' >= id AND id <> 'o1' => o2
SELECT id FROM orders WHERE id = NULL =>
SELECT DISTINCT buyer FROM orders ORDER BY buyer => NULL;1;2;3

-- Aggregates
SELECT COUNT(*), COUNT(buyer), COUNT(DISTINCT buyer), COUNT(DISTINCT state), SUM(amount), MIN(id), MAX(amount), AVG(buyer) FROM orders => 5,4,3,2,20.50,o1,10.00,1.7500
SELECT COUNT(*), SUM(amount), MAX(id), COALESCE(SUM(buyer), 0) FROM orders WHERE id = 'none' => 0,NULL,NULL,0
SELECT MAX(id) FROM orders => o5
SELECT MIN(id) FROM orders WHERE id > 'o2' AND buyer = 1 => o4
SELECT COUNT(*) FROM orders LIMIT 1 => 5
SELECT buyer, COUNT(*) AS n, SUM(amount) FROM orders GROUP BY buyer ORDER BY n DESC, buyer => 1,2,17.00;NULL,1,NULL;2,1,2.50;3,1,1.00
SELECT order_id FROM shipments GROUP BY order_id HAVING COUNT(*) > 1 => o1
SELECT LOWER(state) AS s, COUNT(*) n FROM orders GROUP BY s HAVING n > 2 => paid,3
SELECT buyer FROM orders WHERE id = 'none' GROUP BY buyer =>
SELECT SUM(state = 'paid'), SUM(CASE WHEN buyer = 1 THEN amount ELSE 0 END) FROM orders => 3,17.00

-- Reconciliation
SELECT o.id FROM orders o LEFT JOIN shipments s ON s.order_id = o.id WHERE o.state = 'paid' AND s.id IS NULL => o2
SELECT o.id, s.id FROM orders o LEFT JOIN shipments s ON s.order_id = o.id AND s.id > 1 ORDER BY o.id, s.id => o1,2;o2,NULL;o3,NULL;o4,3;o5,NULL
SELECT o.id, COUNT(s.id) FROM orders o LEFT JOIN shipments s ON s.order_id = o.id GROUP BY o.id ORDER BY o.id => o1,2;o2,0;o3,0;o4,1;o5,0
SELECT s.*, o.buyer FROM shipments s JOIN orders o ON o.id = s.order_id ORDER BY s.id DESC LIMIT 2 => 3,o4,1;2,o1,1
SELECT COUNT(*) FROM orders a, orders b WHERE a.buyer = b.buyer => 6
SELECT id FROM orders o WHERE NOT EXISTS (SELECT 1 FROM shipments s WHERE s.order_id = o.id) ORDER BY id => o2;o3;o5
SELECT id FROM orders WHERE id IN (SELECT order_id FROM shipments) ORDER BY id => o1;o4
SELECT id FROM orders WHERE id NOT IN (SELECT order_id FROM shipments) =>
SELECT id, order_id NOT IN (SELECT id FROM orders) FROM shipments ORDER BY id => 1,0;2,0;3,0;4,1;5,NULL
SELECT id, (SELECT COUNT(*) FROM shipments WHERE order_id = orders.id) FROM orders WHERE buyer = 1 ORDER BY id => o1,2;o4,1
SELECT EXISTS (SELECT 1 FROM orders WHERE id = 'o1'), (SELECT id FROM orders WHERE 0) => 1,NULL
SELECT id FROM orders WHERE amount = (SELECT MAX(amount) FROM orders) => o1
SELECT (SELECT id FROM orders) => error 1242

-- What a migration reads
SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = 'orders' AND table_type = 'BASE TABLE' => 1
SELECT column_name, column_default, is_nullable = 'YES', data_type, character_maximum_length, column_type, column_key, extra, column_comment, numeric_precision, numeric_scale, datetime_precision FROM information_schema.columns WHERE table_schema = DATABASE() ORDER BY table_name, ORDINAL_POSITION => id,NULL,0,varchar,8,varchar(8),PRI,,,NULL,NULL,NULL;buyer,NULL,1,int,NULL,int,,,,10,0,NULL;state,NULL,0,varchar,8,varchar(8),MUL,,,NULL,NULL,NULL;amount,NULL,1,decimal,NULL,decimal(8,2),,,,8,2,NULL;id,NULL,0,int,NULL,int,PRI,auto_increment,,10,0,NULL;order_id,NULL,1,varchar,8,varchar(8),MUL,,,NULL,NULL,NULL
SELECT COLUMN_NAME, INDEX_NAME, NON_UNIQUE FROM information_schema.STATISTICS WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = 'orders' ORDER BY INDEX_NAME, SEQ_IN_INDEX => state,by_state,1;buyer,by_state,1;id,PRIMARY,0
