package plan

import (
	"slices"
	"strings"
	"time"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// maxPacket is max_allowed_packet.
const maxPacket = 64 << 20

var isolationNames = []string{RepeatableRead: "REPEATABLE-READ", ReadCommitted: "READ-COMMITTED", Serializable: "SERIALIZABLE"}

func (c *compiler) control() (Kind, *Control) {
	switch n := c.node.(type) {
	case *ast.BeginStmt:
		c.refuse(n.Mode != "" || n.AsOf != nil || n.CausalConsistencyOnly, c.opening())
		snapshot := strings.Contains(strings.ToUpper(c.text[c.start:c.end]), "SNAPSHOT") // the parser drops it
		return Begin, &Control{Verb: StartTransaction, ReadOnly: n.ReadOnly, Snapshot: snapshot}
	case *ast.CommitStmt:
		c.refuse(n.CompletionType != ast.CompletionTypeDefault, c.opening())
		return Commit, &Control{Verb: CommitTransaction}
	case *ast.RollbackStmt:
		c.refuse(n.CompletionType != ast.CompletionTypeDefault, c.opening())
		if n.SavepointName != "" {
			return Other, &Control{Verb: RollbackToSavepoint, Savepoint: strings.ToLower(n.SavepointName)}
		}
		return Rollback, &Control{Verb: RollbackTransaction}
	case *ast.SavepointStmt:
		return Other, &Control{Verb: SetSavepoint, Savepoint: strings.ToLower(n.Name)}
	case *ast.ReleaseSavepointStmt:
		return Other, &Control{Verb: ReleaseSavepoint, Savepoint: strings.ToLower(n.Name)}
	default:
		panic(c.mistake("", "the statement %q is not supported", c.opening()))
	}
}

func (c *compiler) set(n *ast.SetStmt) *Set {
	set := &Set{}
	for _, v := range n.Variables {
		if v.Name == ast.SetNames || v.Name == ast.SetCharset {
			continue
		}
		c.refuse(!v.IsSystem, "a user variable")
		c.refuse(v.IsGlobal, "SET GLOBAL")
		apply, e := c.setter(strings.ToLower(v.Name)), c.setting(v.Value)
		set.Changes = append(set.Changes, func(env *Env) {
			if err := apply(&env.Settings, e(env)); err != nil {
				env.Fail(err)
			}
		})
	}
	return set
}

// setting compiles a variable's new value, in which a bare word is a text.
func (c *compiler) setting(node ast.ExprNode) Expr {
	if word, ok := node.(*ast.ColumnNameExpr); ok {
		return constant(value.Text(word.Name.Name.O))
	}
	c.refuse(ast.HasAggFlag(node) || node.GetFlag()&ast.FlagHasSubquery != 0, "a subquery in SET")
	return c.expr(node)
}

func (c *compiler) setter(name string) func(*Settings, value.Value) error {
	switch name {
	case "tx_isolation", "transaction_isolation":
		return setIsolation
	case "tx_isolation_one_shot":
		return setNextIsolation
	case "autocommit":
		return setAutocommit
	case "innodb_lock_wait_timeout":
		return setLockWaitTimeout
	default:
		panic(c.mistake(name, "setting %s is not supported", name))
	}
}

func parseIsolation(v value.Value) (Isolation, error) {
	i := slices.Index(isolationNames, strings.ToUpper(v.Text()))
	if i < 0 {
		return 0, value.Mistakef("the isolation level %s is not supported", v)
	}
	return Isolation(i), nil
}

func setIsolation(s *Settings, v value.Value) error {
	level, err := parseIsolation(v)
	if err == nil {
		s.Isolation, s.NextIsolation = level, level
	}
	return err
}

func setNextIsolation(s *Settings, v value.Value) error {
	if s.InTransaction {
		return value.Errorf(1568, "Transaction characteristics can't be changed while a transaction is in progress")
	}
	level, err := parseIsolation(v)
	if err == nil {
		s.NextIsolation = level
	}
	return err
}

func setAutocommit(s *Settings, v value.Value) error {
	switch strings.ToUpper(v.Text()) {
	case "1", "ON":
		s.Autocommit = true
	case "0", "OFF":
		s.Autocommit = false
	default:
		return value.Errorf(1231, "Variable 'autocommit' can't be set to the value of '%s'", v)
	}
	return nil
}

func setLockWaitTimeout(s *Settings, v value.Value) error {
	if v.Kind() != value.KindInt {
		return value.Errorf(1232, "Incorrect argument type to variable 'innodb_lock_wait_timeout'")
	}
	s.LockWaitTimeout = time.Duration(min(max(v.Int(), 1), 1<<30)) * time.Second
	return nil
}

func (c *compiler) variable(n *ast.VariableExpr) Expr {
	c.refuse(!n.IsSystem, "a user variable")
	c.refuse(n.IsGlobal, "a global variable")
	switch strings.ToLower(n.Name) {
	case "version":
		return constant(value.Text(serverVersion))
	case "max_allowed_packet":
		return constant(value.Int(maxPacket))
	case "tx_isolation", "transaction_isolation":
		return func(env *Env) value.Value { return value.Text(isolationNames[env.Settings.Isolation]) }
	case "autocommit":
		return func(env *Env) value.Value { return value.Bool(env.Settings.Autocommit) }
	case "innodb_lock_wait_timeout":
		return func(env *Env) value.Value { return value.Int(int64(env.Settings.LockWaitTimeout / time.Second)) }
	default:
		panic(c.mistake(n.Name, "the variable @@%s is not supported", n.Name))
	}
}
