package cluster_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/internal/shop"
)

func TestEachDatabaseFailsOnItsOwn(t *testing.T) {
	// Each service adds a row at 10s, and says whether its replica has that a second later.
	const probe = `def probe():
    sleep("10s")
    wrote = attempt(db.exec, "INSERT INTO probes VALUES (1)")
    sleep("1s")
    print(db.value("SELECT DATABASE()") if wrote and now() < 12000 and replica.query("SELECT * FROM probes") else "none")
`
	const keepGoing = "{do: reset, target: orders, at: 20s}"
	for fault, want := range map[string][]string{
		"do: kill, target: mysql/east, restart: 5s":                {"none", "west"},
		"do: power-loss, target: mysql/west, restart: 5s":          {"none", "east"},
		"do: pause, target: mysql/west, for: 5s":                   {"none", "east"},
		"do: replica-lag, target: mysql/east, for: 5s, by: 5s":     {"none", "west"},
		"do: partition, target: orders, peer: mysql/west, for: 5s": {"east", "west"},
		"do: partition, target: orders, peer: mysql, for: 5s":      {"none", "west"},
		"do: kill, target: mysql, restart: 5s":                     {"none", "none"},
		"do: replica-lag, for: 5s, by: 5s":                         {"none", "none"},
	} {
		r := shop.Shop{More: probe, Faults: []string{"{at: 9s, " + fault + "}", keepGoing}, Set: []string{
			"schema=USE east; CREATE TABLE orders (id CHAR(9) KEY); CREATE TABLE probes (n INT); " +
				"USE west; CREATE TABLE shipments (id CHAR(9) KEY); CREATE TABLE probes (n INT)",
			"services.orders.database=east", "services.orders.start=probe", "services.shipping.database=west", "services.shipping.start=probe",
		}}.Run(t)
		assert.ElementsMatch(t, want, r.Texts(history.Print, shop.Text), fault)
	}
}
