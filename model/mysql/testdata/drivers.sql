-- Answers recorded from MySQL 9.6.0 by: go test ./conformance/sqldiff -run Recorded -update

-- What drivers, pools and ORMs send by themselves
CREATE TABLE t (id INT PRIMARY KEY) => 0 rows
INSERT INTO t VALUES (1), (2), (3) => 3 rows
/* mysql-connector-j */SELECT  @@session.auto_increment_increment AS auto_increment_increment, @@character_set_client AS character_set_client, @@character_set_connection, @@character_set_results, @@character_set_server, @@collation_server LIKE 'utf8mb4%', @@init_connect, @@interactive_timeout, @@license, @@lower_case_table_names, @@max_allowed_packet, @@net_write_timeout, @@sql_mode, @@transaction_isolation, @@wait_timeout => 1,utf8mb4,utf8mb4,utf8mb4,utf8mb4,1,,28800,GPL,0,67108864,60,ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION,REPEATABLE-READ,28800
SELECT @@performance_schema IN (0, 1), @@system_time_zone <> '', @@collation_connection LIKE 'utf8mb4%', @@character_set_database => 1,1,1,utf8mb4
/* ping */ SELECT 1 => 1
SELECT 'x' FROM DUAL => x
SET character_set_results = NULL => 0 rows
SELECT @@character_set_results, @@global.character_set_results => NULL,utf8mb4
SET NAMES utf8mb4 COLLATE utf8mb4_general_ci => 0 rows
SET net_write_timeout = 600, time_zone = '+00:00', sql_mode = 'STRICT_TRANS_TABLES' => 0 rows
SELECT @@character_set_results, @@net_write_timeout, @@time_zone, @@sql_mode => utf8mb4,600,+00:00,STRICT_TRANS_TABLES
SET sql_mode = DEFAULT => 0 rows
SET net_write_timeout = 5, autocommit = 7 => error 1231
SHOW VARIABLES LIKE 'net\_write%' => net_write_timeout,600
SHOW SESSION VARIABLES WHERE Variable_name IN ('autocommit', 'transaction_isolation', 'transaction_read_only') => autocommit,ON;transaction_isolation,REPEATABLE-READ;transaction_read_only,OFF
SHOW WARNINGS =>
SHOW TABLES => t
SHOW FULL TABLES LIKE 't%' => t,BASE TABLE
SELECT WORD FROM INFORMATION_SCHEMA.KEYWORDS WHERE RESERVED = 1 AND WORD LIKE 'SEL%' ORDER BY WORD => SELECT
SET SQL_SELECT_LIMIT = 2 => 0 rows
SELECT id FROM t => 1;2
SELECT id FROM t LIMIT 3 => 1;2;3
SET SQL_SELECT_LIMIT = DEFAULT => 0 rows
SELECT id FROM t => 1;2;3
SET transaction_isolation = 'sometimes' => error 1231

-- READ ONLY
SET SESSION TRANSACTION READ ONLY => 0 rows
SELECT @@session.transaction_read_only => 1
DELETE FROM t WHERE id = 3 => error 1792
SELECT id FROM t FOR UPDATE => error 1792
START TRANSACTION READ WRITE => 0 rows
DELETE FROM t WHERE id = 3 => 1 rows
SET TRANSACTION READ ONLY => error 1568
ROLLBACK WORK => 0 rows
SET SESSION TRANSACTION ISOLATION LEVEL READ UNCOMMITTED, READ WRITE => 0 rows
SELECT @@session.transaction_isolation, @@session.transaction_read_only => READ-UNCOMMITTED,0
SET TRANSACTION READ ONLY => 0 rows
BEGIN WORK => 0 rows
DELETE FROM t WHERE id = 3 => error 1792
BEGIN => 0 rows
DELETE FROM t WHERE id = 3 => error 1792
COMMIT WORK => 0 rows
DELETE FROM t WHERE id = 3 => 1 rows
START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY => 0 rows
DELETE FROM t => error 1792
COMMIT => 0 rows
