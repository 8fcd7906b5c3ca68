package cluster

import (
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/mysql"
	"github.com/rmqsim/rmqsim/model/world"
	"github.com/rmqsim/rmqsim/sim"
)

// mysqlServer is a program whose commits are durable, however it ends. The first of a
// cluster is "mysql", and each database that a service connects to has another.
type mysqlServer struct {
	*mysql.Server
	database, name string

	// These are of the present run.
	machine    *machine
	replicaLag time.Duration
}

func (c *Cluster) addMySQLServers() {
	c.servers = []*mysqlServer{{Server: c.database.Server, name: history.MySQL}}
	for _, database := range c.Spec.Databases() {
		c.servers = append(c.servers, &mysqlServer{Server: c.database.AddServer(database), database: database, name: history.MySQLFor(database)})
	}
}

func (r *Run) addMySQL() {
	for _, s := range r.cluster.servers {
		s.machine, s.replicaLag = r.addMachine(s.name, 0, s), 0
	}
}

// mysql is the server that the process connects to.
func (p *process) mysql() *mysqlServer {
	servers := p.run.cluster.servers
	if p.instance == nil {
		return servers[0]
	}
	return servers[slices.IndexFunc(servers, func(s *mysqlServer) bool { return s.database == p.instance.service.Database })]
}

func (s *mysqlServer) boot(node *world.Node) { s.Start(node.Process) }
func (s *mysqlServer) stop(stopped func())   { stopped() }

// died may be called from inside the engine, which must finish its step first.
func (s *mysqlServer) died(*sim.Host, bool) { s.machine.run.After(0, s.Crash) }

// addReplicaLag moves the read replica further behind, or with a negative lag, back.
func (s *mysqlServer) addReplicaLag(lag time.Duration) {
	s.replicaLag += lag
	s.machine.run.After(0, func() { s.SetReplicaLag(s.replicaLag) })
}
