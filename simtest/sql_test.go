//nolint:testifylint // inside a simulated request, require would end a goroutine that is not the test's
package simtest_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"net"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/apache/rocketmq-client-go/v2/primitive"
	"github.com/go-sql-driver/mysql"
	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/assert"
	gormmysql "gorm.io/driver/mysql"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/rmqsim/rmqsim/simtest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func count(db *sql.DB, table string) (n int) {
	must(0, db.QueryRow("SELECT COUNT(*) FROM "+table).Scan(&n))
	return n
}

func TestValuesComeBackAsTheyWent(t *testing.T) {
	type thing struct {
		ID    int64
		Name  sql.NullString
		Price float64
		Fresh bool
		Made  time.Time
		Data  []byte
	}
	inRequest(t, func(ctx context.Context, p *simtest.Process) {
		db := sqlx.NewDb(p.DB(), "mysql")
		want := thing{ID: 1, Price: 12.5, Fresh: true, Made: time.Now().UTC().Truncate(time.Microsecond), Data: []byte("订单\x00")}
		result := must(db.NamedExecContext(ctx, "INSERT INTO things (name, price, fresh, made, data) VALUES (:name, :price, :fresh, :made, :data)", want))
		assert.Equal(t, int64(1), must(result.LastInsertId()))
		var got thing
		assert.NoError(t, must(db.Preparex("SELECT * FROM things WHERE id = ?")).Get(&got, 1))
		assert.Equal(t, want, got)
		assert.Zero(t, must(db.MustExec("UPDATE things SET fresh = TRUE").RowsAffected()), "the Go driver counts changed rows")
	})
}

func TestServerErrorsHaveTheDriversType(t *testing.T) {
	inRequest(t, func(_ context.Context, p *simtest.Process) {
		_, err := p.DB().Exec("INSERT INTO things (id) VALUES (1), (1)")
		assert.ErrorIs(t, err, &mysql.MySQLError{Number: 1062})
	})
}

func TestIsolationLevels(t *testing.T) {
	for level, seen := range map[sql.IsolationLevel]int{sql.LevelDefault: 0, sql.LevelReadCommitted: 1} {
		inRequest(t, func(ctx context.Context, p *simtest.Process) {
			tx := must(p.DB().BeginTx(ctx, &sql.TxOptions{Isolation: level, ReadOnly: true}))
			var n int
			assert.NoError(t, tx.QueryRow("SELECT COUNT(*) FROM things").Scan(&n))
			must(p.DB().Exec("INSERT INTO things (id) VALUES (1)"))
			assert.NoError(t, tx.QueryRow("SELECT COUNT(*) FROM things").Scan(&n))
			assert.Equal(t, seen, n, level)
			assert.NoError(t, tx.Commit())
		})
	}
}

func TestADeadlineEndsALockWaitAndRollsBack(t *testing.T) {
	inRequest(t, func(ctx context.Context, p *simtest.Process) {
		holder := must(p.DB().Begin())
		must(holder.Exec("INSERT INTO things (id) VALUES (1)"))
		ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
		defer cancel()
		began := time.Now()
		tx := must(p.DB().BeginTx(ctx, nil))
		must(tx.Exec("INSERT INTO things (id) VALUES (2)"))
		_, err := tx.Exec("INSERT INTO things (id) VALUES (1)")
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, 3*time.Second, time.Since(began))
		assert.Error(t, tx.Commit())
		assert.NoError(t, holder.Rollback())
		time.Sleep(time.Second)
		assert.Zero(t, count(p.DB(), "things FOR UPDATE"))
	})
}

func TestAFullPoolServesItsWaitersInTurn(t *testing.T) {
	inRequest(t, func(ctx context.Context, p *simtest.Process) {
		db := p.DB()
		db.SetMaxOpenConns(1)
		holder := must(db.Begin())
		var group sync.WaitGroup
		for i := range 8 {
			group.Go(func() {
				time.Sleep(time.Duration(8-i) * time.Second)
				must(db.Exec("INSERT INTO things (name) VALUES (?)", 8-i))
			})
		}
		impatient, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		waited := db.PingContext(impatient)
		must(0, holder.Commit())
		group.Wait()
		assert.Equal(t, 8, count(db, "things WHERE id = name"))
		assert.ErrorIs(t, waited, context.DeadlineExceeded)
	})
}

func TestGoroutinesOfOneRequestRepeat(t *testing.T) {
	fanOut := shop{request: func(ctx context.Context, p *simtest.Process, key string) error {
		var group sync.WaitGroup
		for i := range 4 {
			group.Go(func() {
				if tx, err := p.DB().BeginTx(ctx, nil); err == nil {
					_, _ = tx.Exec("INSERT INTO things (name) VALUES (?)", fmt.Sprint(key, i))
					_ = tx.Commit()
				}
			})
		}
		group.Wait()
		return nil
	}}
	passes(t, fanOut.describe, simtest.Seeds(50), simtest.Twice(), simtest.Set("faults.random=none"))
}

func TestDeadlinesInTransactionsRepeatUnderFaults(t *testing.T) {
	hasty := shop{request: func(ctx context.Context, p *simtest.Process, key string) error {
		if key == "o-1" {
			return nil
		}
		ctx, cancel := context.WithTimeout(ctx, 400*time.Millisecond)
		defer cancel()
		tx, err := p.DB().BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		_, err = tx.Exec("INSERT INTO things (id) VALUES (1)")
		if p.Rand().IntN(2) == 0 {
			<-ctx.Done()
		}
		return errors.Join(err, tx.Commit())
	}}
	hasty.boot = func(p *simtest.Process) error {
		p.DB().SetMaxOpenConns(2)
		return nil
	}
	_, err := simtest.Search(hasty.describe, simtest.Seeds(100), simtest.Twice())
	assert.NoError(t, err)
}

func TestGORMWithPreparedStatementsAndNestedTransactions(t *testing.T) {
	type Note struct {
		gorm.Model
		Text string `gorm:"size:64;uniqueIndex"`
	}
	inRequest(t, func(_ context.Context, p *simtest.Process) {
		db := must(gorm.Open(gormmysql.New(gormmysql.Config{Conn: p.DB()}), &gorm.Config{Logger: logger.Discard, PrepareStmt: true, TranslateError: true}))
		assert.NoError(t, errors.Join(db.AutoMigrate(&Note{}), db.AutoMigrate(&Note{})))
		assert.NoError(t, db.Transaction(func(tx *gorm.DB) error {
			tx.Create(&Note{Text: "kept"})
			assert.ErrorIs(t, tx.Transaction(func(tx *gorm.DB) error {
				tx.Create(&Note{Text: "undone"})
				return tx.Create(&Note{Text: "kept"}).Error
			}), gorm.ErrDuplicatedKey)
			return nil
		}))
		var texts []string
		db.Model(&Note{}).Pluck("text", &texts)
		assert.Equal(t, []string{"kept"}, texts)
	})
}

func TestGORMMigratesTablesThatExist(t *testing.T) {
	type Buyer struct{ ID uint }
	type Bill struct {
		ID      uint
		Code    string `gorm:"size:32;not null;uniqueIndex;comment:printed"`
		Cents   int64  `gorm:"default:5;index;check:cents >= 0"`
		Void    []byte `gorm:"type:bit(1);default:b'1'"`
		BuyerID *uint
		Buyer   *Buyer `gorm:"constraint:OnDelete:CASCADE"`
	}
	inRequest(t, func(_ context.Context, p *simtest.Process) {
		db := must(gorm.Open(gormmysql.New(gormmysql.Config{Conn: p.DB()}), &gorm.Config{Logger: logger.Discard, TranslateError: true}))
		assert.NoError(t, db.Exec("CREATE TABLE bills (id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY, code VARCHAR(4), old INT)").Error)
		assert.NoError(t, db.Exec("INSERT INTO bills (code) VALUES ('b-1')").Error)
		assert.NoError(t, errors.Join(db.AutoMigrate(&Bill{}), db.AutoMigrate(&Bill{}), db.Migrator().DropColumn(&Bill{}, "old")))
		assert.NoError(t, db.Create(&Bill{Code: "a longer code", Void: []byte{0}, Buyer: &Buyer{ID: 3}}).Error)
		assert.ErrorIs(t, db.Create(&Bill{Code: "b-1", Void: []byte{0}}).Error, gorm.ErrDuplicatedKey)
		assert.ErrorIs(t, db.Model(&Bill{ID: 1}).Update("buyer_id", 9).Error, gorm.ErrForeignKeyViolated)
		assert.NoError(t, db.Delete(&Buyer{ID: 3}).Error)
		var bills []Bill
		db.Find(&bills)
		assert.Equal(t, []Bill{{ID: 1, Code: "b-1", Cents: 5, Void: []byte{1}}}, bills)
	})
}

func TestALostReplyToACommitIsAnInvalidConnection(t *testing.T) {
	var failure error
	careless := shop{execute: func(p *simtest.Process, m *primitive.Message) primitive.LocalTransactionState {
		if _, err := p.DB().Exec("INSERT INTO orders VALUES (?)", m.Body); err != nil {
			failure = err
			return rollback
		}
		return commit
	}}
	finds(t, "lost-message", careless.describe, scripted("{do: ambiguous-commit, key: o-2}")...)
	assert.ErrorIs(t, failure, mysql.ErrInvalidConn)
}

func TestARefusedConnectionIsADialError(t *testing.T) {
	var failure error
	passes(t, shop{request: func(_ context.Context, p *simtest.Process, key string) error {
		if key == "o-2" {
			_, failure = p.DB().Exec("DELETE FROM things")
		}
		return nil
	}}.describe, append(scripted("{do: kill, target: mysql, at: 2100ms, restart: 200ms}"), simtest.Set("workload.requests=30"))...)
	assert.ErrorIs(t, failure, syscall.ECONNREFUSED)
	assert.NotErrorIs(t, failure, mysql.ErrInvalidConn)
	if dial, is := errors.AsType[*net.OpError](failure); assert.True(t, is) {
		assert.Equal(t, "dial", dial.Op)
	}
}

type serial uint64

func (s serial) Value() (driver.Value, error) { return uint64(s), nil }

func TestLargeUnsignedArguments(t *testing.T) {
	type id uint64
	const large = math.MaxUint64 - 1
	inRequest(t, func(_ context.Context, p *simtest.Process) {
		for _, arg := range []any{uint64(large), id(large), new(uint64(large)), serial(large), new(serial(large))} {
			var got uint64
			assert.NoError(t, p.DB().QueryRow("SELECT ?", arg).Scan(&got), "%T", arg)
			assert.Equal(t, uint64(large), got, "%T", arg)
		}
		var null sql.NullInt64
		assert.NoError(t, p.DB().QueryRow("SELECT ?", (*serial)(nil)).Scan(&null))
		assert.False(t, null.Valid)
	})
}

func TestAReplicaLags(t *testing.T) {
	var rows int
	passes(t, shop{request: func(_ context.Context, p *simtest.Process, _ string) error {
		rows = count(p.Replica(), "orders")
		return nil
	}}.describe, scripted("{do: replica-lag, at: 1s, for: 1m, by: 30s}")...)
	assert.Zero(t, rows)
}

// Both services make and use a table of one name.
func twoDatabases(s *simtest.System) {
	boot := func(p *simtest.Process) error {
		_, err := p.DB().Exec("CREATE TABLE IF NOT EXISTS undo_log (id VARCHAR(32) PRIMARY KEY)")
		p.Handle("log", func(_ context.Context, key string) error {
			_, err := p.DB().Exec("INSERT INTO undo_log VALUES (?)", key)
			return err
		})
		return err
	}
	for _, name := range []string{"east", "west"} {
		s.Database(name, "CREATE TABLE "+name+"_only (id INT)", name)
		s.Service(name, 1, boot)
		s.Workload(simtest.Workload{Service: name, Handler: "log", Keys: []string{"a", "b"}})
	}
	s.Invariant("both-log", func(db *sql.DB) error {
		if east, west := count(db, "east.undo_log"), count(db, "west.undo_log"); east != 2 || west != 2 || count(db, "west_only") != 0 {
			return fmt.Errorf("east has %d and west %d", east, west)
		}
		return nil
	})
}

func TestEachServiceHasItsOwnDatabase(t *testing.T) { passes(t, twoDatabases, calm...) }

func TestAServiceHasOneDatabase(t *testing.T) {
	for service, cause := range map[string]string{"east": "connects to the database east already", "north": `no service "north"`} {
		_, err := simtest.Search(func(s *simtest.System) {
			twoDatabases(s)
			s.Database("third", "", service)
		}, calm...)
		assert.ErrorContains(t, err, cause)
	}
}
