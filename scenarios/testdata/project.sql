CREATE DATABASE mall;
USE mall;
CREATE TABLE orders (id VARCHAR(32) PRIMARY KEY);
CREATE TABLE shipments (order_id VARCHAR(32) PRIMARY KEY);
CREATE TABLE coupon (id INT PRIMARY KEY, deleted BIT(1) NOT NULL DEFAULT b'0', issued DATETIME, valid_from TIME);
ALTER TABLE coupon COMMENT '优惠券';
INSERT INTO coupon (id, issued) VALUES (7, '2023-06-18');
CREATE TABLE redemption (coupon INT, FOREIGN KEY (coupon) REFERENCES coupon (id));
CREATE TABLE coupon_log (id INT);
CREATE FUNCTION discount() RETURNS INT DETERMINISTIC RETURN 5;

CREATE DATABASE archive;
USE archive;
CREATE TABLE coupon_log (id INT);
INSERT INTO coupon_log VALUES (1);
