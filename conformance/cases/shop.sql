CREATE TABLE orders (id VARCHAR(32) PRIMARY KEY);
-- No unique key, so that every repeated delivery leaves a row.
CREATE TABLE shipments (id INT AUTO_INCREMENT PRIMARY KEY, order_id VARCHAR(32) NOT NULL);
