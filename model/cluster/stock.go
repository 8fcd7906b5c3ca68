package cluster

import "github.com/rmqsim/rmqsim/internal/reuse"

// What a run takes from the cluster's stock.
var (
	runKind     = reuse.NewKind[Run]()
	machineKind = reuse.NewKind[machine]()
	programKind = reuse.NewKind[brokerProgram]()
	processKind = reuse.NewKind[process]()
	sessionKind = reuse.NewKind[session]()
	threadKind  = reuse.NewKind[thread]()
)

// restock takes back the memory of the last run. A guest gets none of it, as its own
// variables may hold on to a thread or a session, which must then stay dead.
func (c *Cluster) restock(guest Guest) *reuse.Stock {
	c.memo.Forget()
	if c.stock.Reset(); guest != nil {
		return nil
	}
	return &c.stock
}
