package sqldiff

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"
)

const relatedTables = `
CREATE TABLE owners (id INT PRIMARY KEY, v INT);
CREATE TABLE pets (id INT PRIMARY KEY, k INT, v INT, KEY k (k), FOREIGN KEY (k) REFERENCES owners (id) ON DELETE %s ON UPDATE %s);
CREATE TABLE toys (k INT, n INT, PRIMARY KEY (k, n), FOREIGN KEY (k) REFERENCES pets (id) ON DELETE %s ON UPDATE %[3]s);
INSERT INTO owners VALUES (2, 0), (4, 1), (5, 0), (7, 0);
INSERT INTO pets VALUES (1, 2, 0), (3, 2, 1), (4, 5, 0), (6, NULL, 0);
INSERT INTO toys VALUES (3, 0), (3, 1), (6, 1);`

var related = []family{
	{
		table: "owners", definition: "PRIMARY", row: "({n}, {v})",
		conditions:  []string{"id = {n}", "id = {n}", "id {cmp} {n}"},
		assignments: []string{"v = v + 1", "id = {n}"},
		upserts:     []string{"v = VALUES(v)", "id = {n}"},
	},
	{
		table: "pets", definition: "PRIMARY", row: "({n}, {nullable}, {v})", covered: "id",
		conditions:  []string{"id = {n}", "id = {n}", "id {cmp} {n}", "k: k = {n}"},
		assignments: []string{"v = v + 1", "k = {nullable}", "id = {n}"},
		upserts:     []string{"k = VALUES(k)"},
	},
}

func drawRelated(t *rapid.T) interleaving {
	reactions := []string{"CASCADE", "RESTRICT", "SET NULL"}
	reaction := func(from []string) string { return rapid.SampledFrom(from).Draw(t, "reaction") }
	in := interleaving{table: "owners, pets, toys", schema: fmt.Sprintf(relatedTables, reaction(reactions), reaction(reactions), reaction(reactions[:2]))}
	in.drawSteps(t, func(t *rapid.T) string { return rapid.SampledFrom(related).Draw(t, "table").draw(t) })
	return in
}

func TestForeignKeysAgree(t *testing.T) { agree(t, drawRelated) }
