-- Answers recorded from MySQL 9.6.0 by: go test ./conformance/sqldiff -run Recorded -update

CREATE TABLE sale (id INT PRIMARY KEY, buyer VARCHAR(16), tags JSON, made DATETIME, day DATE) => 0 rows

-- Invalid dates, with no row to compare
SELECT id FROM sale WHERE made >= '' => error 1525
SELECT id FROM sale WHERE '2024-02-30' = day => error 1525
SELECT id FROM sale WHERE made < '0000-00-00 00:00:00' => error 1525
SELECT id FROM sale WHERE made BETWEEN '' AND 'soon' =>
SELECT id FROM sale WHERE made IN ('', 'soon') =>
UPDATE sale SET buyer = 'x' WHERE made > 'soon' => error 1292
DELETE FROM sale WHERE made > 'soon' => error 1292
INSERT INTO sale (id, made) VALUES (1, '2023-02-29') => error 1292
INSERT INTO sale (id, made) VALUES (1, '2024-00-10') => error 1292
INSERT INTO sale (id, made) VALUES (1, '2024-01-10 24:00:00') => error 1292
INSERT INTO sale (id, made) VALUES (1, '2024-01-101') => error 1292
INSERT INTO sale (id, made) VALUES (1, '2024-01-10T10:00:00Z') => error 1292
INSERT INTO sale (id, made) VALUES (1, 1700000000) => error 1292
INSERT INTO sale (id, made) VALUES (1, 1700000000000) => error 1292
INSERT INTO sale (id, made) VALUES (1, DATE('soon')) => error 1292
INSERT INTO sale (id, made) VALUES (1, 'soon' + INTERVAL 1 DAY) => error 1292
INSERT INTO sale (id, made) VALUES (1, STR_TO_DATE('soon', '%Y')) => error 1411
INSERT INTO sale VALUES (1, 'Ann', '{"n": 10, "who": "ann", "list": [1, {"a": true}]}', '2024/2/29 7:05:09', '240131'), (2, 'bob', '{"n": 9}', '2024-03-01T08:00:00+08:00', 20240301), (3, 'ann', NULL, '99-12-31 23', NULL) => 3 rows
SELECT made, day FROM sale => 2024-02-29 07:05:09,2024-01-31;2024-03-01 00:00:00,2024-03-01;1999-12-31 23:00:00,NULL
SELECT id FROM sale WHERE made >= '' => error 1525
SELECT id FROM sale WHERE made BETWEEN '2024-01-01' AND '2024-02-29 23:59:59' => 1

-- Dates
SELECT DATE_FORMAT(made, '%Y-%m-%d %H:%i:%s.%f|%y %c %e %k %l %h %p|%M %b %W %a %j %w|%T %r %x%v %% %q') FROM sale => 2024-02-29 07:05:09.000000|24 2 29 7 7 07 AM|February Feb Thursday Thu 060 4|07:05:09 07:05:09 AM 202409 % q;2024-03-01 00:00:00.000000|24 3 1 0 12 12 AM|March Mar Friday Fri 061 5|00:00:00 12:00:00 AM 202409 % q;1999-12-31 23:00:00.000000|99 12 31 23 11 11 PM|December Dec Friday Fri 365 5|23:00:00 11:00:00 PM 199952 % q
SELECT YEAR(made), QUARTER(made), MONTH(made), DAY(made), HOUR(made), MINUTE(made), SECOND(made), DAYOFWEEK(made), WEEKDAY(made), DAYOFYEAR(made), TO_DAYS(made), LAST_DAY(made), EXTRACT(MONTH FROM day) FROM sale => 2024,1,2,29,7,5,9,5,3,60,739310,2024-02-29,1;2024,1,3,1,0,0,0,6,4,61,739311,2024-03-31,3;1999,4,12,31,23,0,0,6,4,365,730484,1999-12-31,NULL
SELECT DATEDIFF(made, day), TIMESTAMPDIFF(MONTH, day, made), TIMESTAMPDIFF(YEAR, '2030-02-28', made), TIMESTAMPADD(DAY, 2, day) FROM sale => 29,0,-5,2024-02-02;0,0,-5,2024-03-03;NULL,NULL,-30,NULL
SELECT FROM_UNIXTIME(1700000000), FROM_UNIXTIME(1.5), FROM_UNIXTIME(86400, '%d'), FROM_UNIXTIME(-1), UNIX_TIMESTAMP('1960-01-01'), HOUR('10:20:30'), YEAR('soon') => 2023-11-14 22:13:20,1970-01-01 00:00:01.5,02,NULL,0,10,NULL
SELECT STR_TO_DATE('31/01/2024', '%d/%m/%Y'), STR_TO_DATE('20240131 1:2:3', '%Y%m%d %T'), STR_TO_DATE('2024-01-31', '%Y-%m-%d %H:%i:%s'), STR_TO_DATE('2024-02-31', '%Y-%m-%d'), STR_TO_DATE('x', '%Y-%m-%d') => 2024-01-31,2024-01-31 01:02:03,2024-01-31 00:00:00,NULL,NULL
SELECT DATE '2024-01-02', TIMESTAMP('2024-01-02'), CAST('2024-01-02 03:04:05.678' AS DATETIME(2)), CAST(made AS DATE) FROM sale WHERE id = 1 => 2024-01-02,2024-01-02 00:00:00,2024-01-02 03:04:05.68,2024-02-29

-- Text
SELECT SUBSTRING('订单编号', 2, 2), SUBSTR('abc', -2), SUBSTRING('abc' FROM 0), MID('abc', 2, -1), SUBSTRING('abc', -9), LEFT('订单', 1), RIGHT('abc', 2), RIGHT('abc', 9), RIGHT('abc', -1) => 单编,bc,,,,订,bc,abc,
SELECT SUBSTRING_INDEX('a.b.c', '.', 2), SUBSTRING_INDEX('a.b.c', '.', -1), SUBSTRING_INDEX('a.b', '.', 0), REPLACE('aAa', 'a', 'xy'), REPEAT('ab', 2), REVERSE('订单') => a.b,c,,xyAxy,abab,单订
SELECT TRIM('  a '), TRIM(LEADING '0' FROM '0010'), TRIM(TRAILING FROM ' a  '), TRIM('ab' FROM 'ababcab'), LTRIM(' a'), RTRIM('a '), LPAD(7, 4, '0'), RPAD('a', 4, 'xy'), LPAD('abc', 2, '0'), LPAD('a', -1, '0'), LPAD('a', 3, '') => a,10, a,c,a,a,0007,axyx,ab,NULL,a
SELECT LOCATE('B', 'abcb'), LOCATE('b', 'abcb', 3), INSTR('订单', '单'), POSITION('z' IN 'a'), FIND_IN_SET('B', 'a,b'), FIND_IN_SET(3, '1,2'), FIELD('b', 'a', NULL, 'B'), ELT(2, 'a', 'b'), STRCMP('a', 'B') => 2,4,2,0,2,0,3,b,-1
SELECT CONCAT_WS('-', 1, NULL, 'a'), CONCAT_WS(NULL, 1), NULLIF(1, 1), NULLIF('a', 'b'), ISNULL(NULL), CRC32('a'), HEX('ab'), HEX(255), UNHEX('6162'), BINARY 'a' = 'A', CAST('abc' AS CHAR(2)) => 1-a,NULL,NULL,a,1,3904355907,6162,FF,ab,0,ab
SELECT GROUP_CONCAT(id), GROUP_CONCAT(DISTINCT buyer ORDER BY buyer DESC SEPARATOR '|'), GROUP_CONCAT(id, ':', day ORDER BY id DESC) FROM sale WHERE id < 3 => 1,2,bob|Ann,2:2024-03-01,1:2024-01-31
SELECT GROUP_CONCAT(id) FROM sale WHERE id > 9 => NULL

-- Numbers
SELECT FLOOR(-1.5), CEIL(1.01), CEILING(-1.5), FLOOR(7), TRUNCATE(1.299, 2), TRUNCATE(-1.299, 1), TRUNCATE(199, -2), ROUND(150, -2), ROUND(-14.5, -1), SIGN(-2), MOD(7, 3), POW(2, 10), SQRT(2.25), SQRT(-1) => -2,2,-1,7,1.29,-1.2,100,200,-10,-1,1,1024,1.5,NULL
SELECT 6 & 3, 6 | 1, 6 ^ 3, 1 << 63, 8 >> 2, 7 & ~2, 1 XOR 0, 1 XOR NULL, CAST(-1 AS UNSIGNED), CAST('1.9' AS SIGNED), CAST(1.9 AS SIGNED), CAST('1.255' AS DECIMAL(5,2)), CAST(1000 AS DECIMAL(3,1)), CAST(1.5 AS DECIMAL) => 2,7,5,9223372036854775808,2,5,1,NULL,18446744073709551615,1,2,1.26,99.9,2
SELECT RAND() < 1, RAND() >= 0, RAND() <> RAND(), LENGTH(UUID()), UUID() <> UUID() => 1,1,1,36,1

-- JSON
SELECT tags->'$.who', tags->>'$.who', tags->'$.list[1].a', tags->'$.list[*]', tags->'$.*', JSON_EXTRACT(tags, '$.n', '$."who"'), tags->'$.n[0]' FROM sale => "ann",ann,true,[1, {"a": true}],[10, "ann", [1, {"a": true}]],[10, "ann"],10;NULL,NULL,NULL,NULL,[9],[9],9;NULL,NULL,NULL,NULL,NULL,NULL,NULL
SELECT id FROM sale WHERE tags->'$.who' = 'ann' AND tags->>'$.who' <> 'ANN' AND tags->'$.n' > 9 AND tags->'$.n' <> '10' => 1
SELECT id, tags->'$.n' + 1 FROM sale ORDER BY tags->'$.n' => 3,NULL;2,10;1,11
SELECT JSON_OBJECT('bb', 1.50, 'c', NULL, 'a', JSON_ARRAY('<"x">', made)), JSON_LENGTH(tags), JSON_LENGTH(tags, '$.list'), JSON_KEYS(tags), JSON_TYPE(tags->'$.n'), JSON_VALID('{'), JSON_QUOTE('a') FROM sale WHERE id = 1 => {"a": ["<\"x\">", "2024-02-29 07:05:09.000000"], "c": null, "bb": 1.50},3,2,["n", "who", "list"],INTEGER,0,"a"
SELECT JSON_CONTAINS(tags, '1', '$.list'), JSON_CONTAINS(tags, '{"n": 9}'), JSON_CONTAINS('[1, 2]', '[2, 3]') FROM sale => 1,0,0;NULL,1,0;NULL,NULL,0
UPDATE sale SET tags = JSON_SET(tags, '$.n', tags->'$.n' - 1, '$.list[5]', 'z', '$.no.such', 1) WHERE id = 3 => 0 rows
SELECT JSON_SET(tags, '$.n', 1, '$.list[5]', 'z', '$.no.such', 1), JSON_INSERT(tags, '$.n', 1, '$.m', 2), JSON_REPLACE(tags, '$.n', 1, '$.m', 2), JSON_REMOVE(tags, '$.list[0]', '$.n') FROM sale => {"n": 1, "who": "ann", "list": [1, {"a": true}, "z"]},{"m": 2, "n": 10, "who": "ann", "list": [1, {"a": true}]},{"n": 1, "who": "ann", "list": [1, {"a": true}]},{"who": "ann", "list": [{"a": true}]};{"n": 1},{"m": 2, "n": 9},{"n": 1},{};NULL,NULL,NULL,NULL
SELECT JSON_EXTRACT('{', '$') => error 3141
SELECT JSON_EXTRACT('{}', 'a') => error 3143
SELECT JSON_SET('{}', '$.*', 1) => error 3149

-- Invalid dates, with rows to compare
SELECT id FROM sale WHERE made BETWEEN '' AND '2024-02-29 23:59:59' => 1;3
SELECT id FROM sale WHERE made BETWEEN '2024-01-01' AND '' =>
SELECT id FROM sale WHERE made IN ('', '2024-03-01') => 2
SELECT id FROM sale WHERE made > buyer => 1;2;3
SELECT id FROM sale WHERE made > 0 => 1;2;3
SELECT id FROM sale WHERE DATE(made) = '' => error 1525
SELECT id FROM sale WHERE made >= CONCAT('', ' 00:00:00') => error 1525
UPDATE sale SET day = day WHERE made > 0 => 0 rows
UPDATE sale SET day = day WHERE made BETWEEN '' AND '2025-01-01' => error 1292
