package plan

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// maxPacket is max_allowed_packet.
const maxPacket = 64 << 20

var isolationNames = []string{
	RepeatableRead: "REPEATABLE-READ", ReadCommitted: "READ-COMMITTED", Serializable: "SERIALIZABLE", ReadUncommitted: "READ-UNCOMMITTED",
}

// The parser drops these words.
var (
	withSnapshot       = regexp.MustCompile(`(?i)CONSISTENT\s+SNAPSHOT`)
	readWrite          = regexp.MustCompile(`(?i)READ\s+WRITE`)
	forNextTransaction = regexp.MustCompile(`(?i)^SET\s+TRANSACTION\b`)
)

func (c *compiler) says(words *regexp.Regexp) bool { return words.MatchString(c.text[c.start:c.end]) }

func (c *compiler) control() (Kind, *Control) {
	switch n := c.node.(type) {
	case *ast.BeginStmt:
		c.refuse(n.Mode != "" || n.AsOf != nil || n.CausalConsistencyOnly, c.opening())
		return Begin, &Control{Verb: StartTransaction, ReadOnly: n.ReadOnly, ReadWrite: c.says(readWrite), Snapshot: c.says(withSnapshot)}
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
	change := func(apply func(*Settings, value.Value) error, e Expr) {
		set.Changes = append(set.Changes, func(env *Env) { env.Fail(apply(&env.Settings, e(env))) })
	}
	for _, v := range n.Variables {
		_, toDefault := v.Value.(*ast.DefaultExpr)
		if v.Name == ast.SetNames || v.Name == ast.SetCharset {
			charset := constant(value.Text(defaultCharset))
			if !toDefault {
				charset = c.setting(v.Value)
			}
			for _, name := range [...]string{"client", "connection", "results"} {
				change(variables["character_set_"+name].set, charset)
			}
			continue
		}
		c.refuse(!v.IsSystem, "a user variable")
		c.refuse(v.IsGlobal, "SET GLOBAL")
		if apply := c.setter(strings.ToLower(v.Name)); toDefault {
			change(apply, constant(c.systemVariable(v.Name).initial()))
		} else {
			change(apply, c.setting(v.Value))
		}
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
	switch {
	case name == "tx_isolation_one_shot":
		return setNextIsolation
	case name == "tx_read_only" && c.says(forNextTransaction):
		return setNextReadOnly
	case variables[name].set == nil:
		panic(c.mistake(name, "setting %s is not supported", name))
	}
	return variables[name].set
}

var errInTransaction = value.Errorf(1568, "Transaction characteristics can't be changed while a transaction is in progress")

func wrongValue(name string, v value.Value) error {
	return value.Errorf(1231, "Variable '%s' can't be set to the value of '%s'", name, v)
}

func parseIsolation(v value.Value) (Isolation, error) {
	i := slices.Index(isolationNames, strings.ToUpper(v.Text()))
	if i < 0 {
		return 0, wrongValue("transaction_isolation", v)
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
		return errInTransaction
	}
	level, err := parseIsolation(v)
	if err == nil {
		s.NextIsolation = level
	}
	return err
}

func parseSwitch(name string, v value.Value) (bool, error) {
	switch strings.ToUpper(v.Text()) {
	case "1", "ON":
		return true, nil
	case "0", "OFF":
		return false, nil
	}
	return false, wrongValue(name, v)
}

func setForeignKeyChecks(s *Settings, v value.Value) error {
	checks, err := parseSwitch("foreign_key_checks", v)
	s.SkipForeignKeys = !checks
	return err
}

func setAutocommit(s *Settings, v value.Value) (err error) {
	s.Autocommit, err = parseSwitch("autocommit", v)
	return err
}

func setReadOnly(s *Settings, v value.Value) (err error) {
	s.ReadOnly, err = parseSwitch("transaction_read_only", v)
	s.NextReadOnly = s.ReadOnly
	return err
}

func setNextReadOnly(s *Settings, v value.Value) error {
	if s.InTransaction {
		return errInTransaction
	}
	s.NextReadOnly = v.IsTrue()
	return nil
}

func setSelectLimit(s *Settings, v value.Value) error {
	if v.Kind() != value.KindInt {
		return value.Errorf(1232, "Incorrect argument type to variable 'sql_select_limit'")
	}
	s.SelectLimit = int(max(v.Int(), 0))
	return nil
}

func setLockWaitTimeout(s *Settings, v value.Value) error {
	if v.Kind() != value.KindInt {
		return value.Errorf(1232, "Incorrect argument type to variable 'innodb_lock_wait_timeout'")
	}
	s.LockWaitTimeout = time.Duration(min(max(v.Int(), 1), 1<<30)) * time.Second
	return nil
}
