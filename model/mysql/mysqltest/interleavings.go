package mysqltest

import (
	_ "embed"
	"strings"
)

// Schema is what each interleaving starts from.
const Schema = `CREATE TABLE t (id INT PRIMARY KEY, k INT, v INT, KEY k (k));
INSERT INTO t VALUES (10, 10, 0), (20, 20, 0), (30, 30, 0), (40, 40, 0);
CREATE TABLE u (id INT PRIMARY KEY, k INT, UNIQUE KEY k (k));
INSERT INTO u VALUES (1, 10), (2, 20);
CREATE TABLE parent (id INT PRIMARY KEY, v INT);
INSERT INTO parent VALUES (10, 0), (20, 0), (30, 0);
CREATE TABLE child (id INT PRIMARY KEY, p INT, v INT, FOREIGN KEY (p) REFERENCES parent (id));
INSERT INTO child VALUES (1, 10, 0);
CREATE TABLE part (id INT PRIMARY KEY, p INT, v INT, FOREIGN KEY (p) REFERENCES parent (id) ON DELETE CASCADE ON UPDATE CASCADE);
INSERT INTO part VALUES (1, 30, 0), (2, 30, 0);`

// Connections is how many an interleaving may use. Each starts in a transaction.
const Connections = 4

// Interleaving shows one claim about InnoDB's locks.
type Interleaving struct {
	Claim string
	Steps []Step
}

// Step is a statement that one connection sends.
type Step struct {
	Connection int
	SQL        string
	// Outcome is its answer or "waiting", and then the answers to those that it woke: "0 rows, B: 1 rows".
	Outcome string
}

//go:embed locks.txt
var locks string

// Interleavings returns those of locks.txt. The engine's tests hold it to their
// outcomes, and the differential tests hold it to a real server on the same steps.
func Interleavings() (all []Interleaving) {
	for line := range strings.Lines(locks) {
		line = strings.TrimSpace(line)
		if claim, ok := strings.CutPrefix(line, "# "); ok {
			all = append(all, Interleaving{Claim: claim})
		} else if line != "" && !strings.HasPrefix(line, "--") {
			sql, outcome, _ := strings.Cut(line[len("A: "):], " =>")
			last := &all[len(all)-1]
			last.Steps = append(last.Steps, Step{int(line[0] - 'A'), sql, strings.TrimSpace(outcome)})
		}
	}
	return all
}
