package mysql_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/rmqsim/rmqsim/model/mysql"
)

// backticks lets a raw string quote names.
func backticks(sql string) string { return strings.ReplaceAll(sql, "´", "`") }

func TestDumpsLoadWithTheirRows(t *testing.T) {
	for tool, dump := range map[string]string{
		"mysqldump": `/*M!999999\- enable the sandbox mode */
/*!40014 SET @OLD_FOREIGN_KEY_CHECKS=@@FOREIGN_KEY_CHECKS, FOREIGN_KEY_CHECKS=0 */;
/*!40101 SET @OLD_SQL_MODE=@@SQL_MODE, SQL_MODE='NO_AUTO_VALUE_ON_ZERO' */;
SET @@GLOBAL.GTID_PURGED=/*!80000 '+'*/ 'c0ffee:1-9';
CREATE DATABASE /*!32312 IF NOT EXISTS*/ ´zoo´ /*!40100 DEFAULT CHARACTER SET utf8mb4 */ /*!80016 DEFAULT ENCRYPTION='N' */;
USE ´zoo´;
/*!50001 DROP VIEW IF EXISTS ´fed´*/;
/*!50001 CREATE VIEW ´fed´ AS SELECT 1 AS ´id´*/;
CREATE TABLE ´animal´ (´id´ int NOT NULL AUTO_INCREMENT, ´name´ varchar(9), ´tame´ bit(1), ´pen´ int, PRIMARY KEY (´id´),
  FULLTEXT KEY ´f´ (´name´) /*!50100 WITH PARSER ´ngram´ */, CONSTRAINT ´k´ FOREIGN KEY (´pen´) REFERENCES ´pen´ (´id´)) AUTO_INCREMENT=7;
LOCK TABLES ´animal´ WRITE;
INSERT INTO ´animal´ VALUES (0,'it\'s;--',_binary '\0',1);
UNLOCK TABLES;
CREATE TABLE ´pen´ (´id´ int PRIMARY KEY);
INSERT INTO ´pen´ VALUES (1);
DELIMITER ;;
CREATE DEFINER=´a´@´%´ PROCEDURE ´clear´() BEGIN DELETE FROM animal; DELETE FROM pen; END ;;
DELIMITER ;
/*!50001 DROP VIEW IF EXISTS ´fed´*/;
/*!50001 CREATE ALGORITHM=UNDEFINED */
/*!50013 DEFINER=´a´@´%´ SQL SECURITY DEFINER */
/*!50001 VIEW ´fed´ AS select id from animal */;`,
		"phpMyAdmin": `SET SQL_MODE = "NO_AUTO_VALUE_ON_ZERO"; SET AUTOCOMMIT = 0; START TRANSACTION; SET time_zone = "+00:00";
CREATE TABLE animal (id int(11) NOT NULL, name varchar(9) CHARACTER SET gb2312, tame bit(1), pen int(11));
INSERT INTO animal VALUES (0, 'it''s;--', b'0', 1);
CREATE TABLE pen (id int(11) NOT NULL) DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_unicode_ci;
INSERT INTO pen VALUES (1);
ALTER TABLE animal ADD PRIMARY KEY (id), ADD KEY pen (pen);
ALTER TABLE pen ADD PRIMARY KEY (id);
ALTER TABLE animal MODIFY id int(11) NOT NULL AUTO_INCREMENT, AUTO_INCREMENT=7;
ALTER TABLE animal ADD CONSTRAINT k FOREIGN KEY (pen) REFERENCES pen (id);
COMMIT;`,
		"DataGrip and migrations": `use zoo
create table pen (id int not null primary key) comment '围栏' collate utf8mb3_polish_ci autoextend_size = 4M;
create table animal (id int auto_increment primary key, name varchar(9) null, legs double(255, 0), pen int, constraint k foreign key (pen) references pen (id));
create definer = a@´%´ function one() returns int deterministic
begin
  if 1 then return case when 1 then 1 end; end if; # it's the end;
  return 1;
end;
----------------
insert into pen values (1), (2) as n on duplicate key update id = n.id; delete from pen where id = 2;
insert into animal (name, pen) values ("it's;--", 1); update animal set id = 0;
alter table animal drop legs, add tame bit not null after name, auto_increment 7, comment 'all';
grant select on *.* to guest`,
	} {
		t.Run(tool, func(t *testing.T) {
			start(t, backticks(dump)).client().expect(
				"SELECT * FROM animal", "0,it's;--,0,1",
				"INSERT INTO animal VALUES (0, 'yak', 1, 1)", "1 rows, id 7",
				"DELETE FROM pen", "error 1451")
		})
	}
}

func TestWhatIsNotSimulatedIsRefusedOnlyWhereItMatters(t *testing.T) {
	const tables = "CREATE TABLE t (id INT PRIMARY KEY); CREATE TABLE log (id INT); CREATE TABLE other (id INT);\n"
	const trigger = "DELIMITER $$\nCREATE TRIGGER audit AFTER INSERT ON t FOR EACH ROW BEGIN INSERT INTO log VALUES (1); END$$\nDELIMITER ;\n"
	for _, c := range []struct{ schema, runs, refused, cause string }{
		{trigger, "DELETE FROM t", "INSERT INTO t VALUES (1)", "the trigger audit (line 3 of the schema)"},
		{trigger + "INSERT INTO t VALUES (1)", "SELECT * FROM other", "SELECT * FROM log", "the trigger audit"},
		{trigger + "DROP TRIGGER audit; CREATE VIEW v AS SELECT 1", "INSERT INTO t VALUES (1)", "SELECT * FROM v", "the view v"},
		{"CREATE PROCEDURE fill() INSERT INTO log VALUES (1); CALL fill()", "SELECT * FROM t", "SELECT * FROM log", "CALL fill()"},
		{"SET @s = 'DROP TABLE log'; PREPARE p FROM @s; EXECUTE p", "SELECT * FROM t", "SELECT * FROM log", "EXECUTE p"},
		{"CREATE EVENT sweep ON SCHEDULE EVERY 1 DAY DO DELETE FROM log", "SELECT * FROM t", "SELECT * FROM log", "the event sweep"},
		{"CREATE TABLE u (id INT) ENGINE=MyISAM; INSERT INTO u VALUES (1)", "SELECT * FROM u", "DELETE FROM u", "MyISAM"},
		{"CREATE TABLE u (id INT, at POINT NOT NULL, FOREIGN KEY (id) REFERENCES t (id)); INSERT INTO u VALUES (1, 0x00)", "INSERT INTO t VALUES (1)", "DELETE FROM t", "spatial"},
		{"CREATE TABLE u (s TEXT, FULLTEXT (s))", "INSERT INTO u VALUES ('a')", "SELECT * FROM u WHERE MATCH (s) AGAINST ('a')", "MATCH"},
		{"CREATE TABLE u (s CHAR(9), UNIQUE ((LOWER(s))))", "SELECT * FROM u", "INSERT INTO u VALUES ('a')", "on an expression"},
		{"CREATE TABLE u (at DATE); INSERT INTO u VALUES ('0000-00-00')", "SELECT * FROM t", "SELECT * FROM u", "zero"},
		{"CREATE TABLE u (at DATE DEFAULT '0000-00-00')", "INSERT INTO u VALUES ('2030-01-01')", "INSERT INTO u VALUES ()", "zero date"},
		{"CREATE TABLE u (at TIME); INSERT INTO u VALUES ('09:10:11')", "SELECT at FROM u", "SELECT at + INTERVAL 1 HOUR FROM u", "a TIME column"},
		{"CREATE TABLE u (at TIME); INSERT INTO u VALUES ('09:10:11')", "SELECT at FROM u", "SELECT 1 FROM u WHERE at < NOW()", "a TIME column"},
		{"USE a; CREATE TABLE u (id INT); ALTER DATABASE a READ ONLY = 1", "SELECT * FROM u", "DELETE FROM u", "READ ONLY for its database"},
		{"USE a; CREATE TABLE u (id INT); USE b; CREATE TABLE u (n INT); INSERT INTO u (n) VALUES (1)", "SELECT * FROM t", "SELECT * FROM u", "databases a and b"},
	} {
		s := start(t, tables+c.schema)
		assert.Regexp(t, `^(\d.*)?$`, s.client().do(c.runs), c.schema)
		if _, err := s.Prepare(c.refused); err != nil {
			assertMistake(t, err, 1, c.cause)
		} else {
			assert.Contains(t, s.client().do(c.refused), c.cause)
		}
	}
}

func TestAlterWaitsForWritersAndLosesNoWrite(t *testing.T) {
	s := start(t, shop)
	for range 2 { // a Reset brings the old table back
		writer, migration, late := s.in("UPDATE stock SET n = 1 WHERE sku = 'a'"), s.client(), s.client()
		migration.expect("ALTER TABLE stock ADD shelf INT DEFAULT 4 FIRST", waiting)
		late.expect("UPDATE stock SET n = n + 1", waiting)
		writer.expect("COMMIT", "0 rows")
		migration.got("0 rows")
		late.got("2 rows")
		late.expect("SELECT * FROM stock", "4,a,2;4,b,11")
		s.Reset()
		s.Start(s)
	}
}

func TestAResetUndoesAnyMigrations(t *testing.T) {
	scripts := recorded(t)
	rapid.Check(t, func(t *rapid.T) {
		script := scripts[rapid.SampledFrom([]string{"testdata/foreignkeys.sql", "testdata/migrations.sql"}).Draw(t, "script")]
		var schema string
		for _, line := range script[:rapid.IntRange(0, len(script)).Draw(t, "lines in the schema")] {
			if !strings.HasPrefix(line[1], "error") {
				schema += line[0] + ";\n"
			}
		}
		s := startWith(t, parse(t, schema), mysql.Options{})
		steps := rapid.SliceOfN(rapid.SampledFrom(script), 30, 60).Draw(t, "steps")
		var answers [2][]string
		for run := range answers {
			clients := []*client{s.client(), s.client()}
			for i, step := range steps {
				if _, err := s.Prepare(step[0]); err == nil && clients[i%2].answer != waiting {
					answers[run] = append(answers[run], clients[i%2].do(step[0]))
				}
			}
			s.Reset()
			s.Start(s)
		}
		require.Equal(t, answers[0], answers[1])
	})
}

// largeDump returns tables of 10 KiB each, as mysqldump writes them.
func largeDump(size int) string {
	var dump strings.Builder
	for table := 0; dump.Len() < size; table++ {
		fmt.Fprintf(&dump, "DROP TABLE IF EXISTS t%d;\nCREATE TABLE t%[1]d (id BIGINT PRIMARY KEY, code VARCHAR(32), price DECIMAL(9,2), at DATETIME, "+
			"note TEXT, UNIQUE (code));\n/*!40000 ALTER TABLE t%[1]d DISABLE KEYS */;\nINSERT INTO t%[1]d VALUES (0,NULL,NULL,NULL,NULL)", table)
		for row := 1; row < 140; row++ {
			fmt.Fprintf(&dump, ",(%d,'order-%[1]d',%[1]d.50,'2024-03-04 05:06:07','已付款, to be shipped')", row)
		}
		dump.WriteString(";\n")
	}
	return dump.String()
}

func BenchmarkLoadDumpOf5MiB(b *testing.B) {
	dump := largeDump(5 << 20)
	for b.Loop() {
		parse(b, dump)
	}
}

func BenchmarkRunOnDump(b *testing.B) {
	for _, size := range []int{1, 5 << 20} {
		b.Run(fmt.Sprint(size, " bytes"), func(b *testing.B) {
			s := start(b, largeDump(size))
			update, err := s.Prepare("UPDATE t0 SET price = 1 WHERE id = 7")
			require.NoError(b, err)
			for b.Loop() {
				s.Open().Exec(update, nil, func(*mysql.Result, error) {})
				s.Reset()
			}
		})
	}
}
