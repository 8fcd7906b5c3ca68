package jvm

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/rmqsim/rmqsim/hosts/guest"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/mysql"
	"github.com/rmqsim/rmqsim/model/mysql/plan"
	"github.com/rmqsim/rmqsim/model/redis"
)

// site is a guest.Site.
type site guest.Position

func (s site) Position() guest.Position { return guest.Position(s) }

// define adds a part of the system. A part of the ground truth ends in two words: how it is
// answered, and its query or the number of its function.
func (h *host) define(what string, where site, words []string) {
	d, name := &h.definition, words[0]
	switch what {
	case "schema":
		guest.Declare(&d.Schemas, "", where, name)
	case "database":
		guest.Declare(&d.Databases, name, where, guest.Database{Schema: words[1], Services: words[2:]})
	case "service":
		guest.Declare(&d.Services, name, where, int(number(words[1])))
	case "workload":
		guest.Declare(&d.Workload, name, where, guest.Load{
			Handler: words[1], Requests: int(number(words[2])), Start: time.Duration(number(words[3])), Every: time.Duration(number(words[4])),
			MayFail: words[5] == "true", Exact: words[6] == "true", Keys: words[7:],
		})
	case "owed":
		guest.Declare(&d.Owed, name, where, perKey(h.existence(words[1:]), owed))
	case "owedTags":
		guest.Declare(&d.Owed, name, where, perKey(h.question(words[1:]), func(tags []string) (app.Due, error) { return app.DueTags(tags), nil }))
	case "effect":
		guest.Declare(&d.Effects, name, where, guest.Effect{Name: words[1], Count: perKey(h.question(words[2:]), count)})
	case "keys":
		guest.Declare(&d.Keys, name, where, keys(h.question(words[1:])))
	case "mayIdle":
		guest.Declare(&d.Idle, name, where, true)
	case "invariant":
		guest.Declare(&d.Invariants, name, where, invariant(h.existence(words[1:])))
	default:
		panic("jvm: unknown declaration " + what)
	}
}

// question is a part of the ground truth. Its answer is a list: the first column of a query's
// rows, or what a function of the test gives. It takes a key, or none.
type question func(truth app.Truth, key ...string) ([]string, error)

func (h *host) question(words []string) question {
	switch words[0] {
	case "query":
		return func(truth app.Truth, key ...string) (column []string, err error) {
			result, err := truth.Query(words[1], texts(key))
			if err != nil {
				return nil, err
			}
			for _, row := range result.Rows {
				column = append(column, row[0].Text())
			}
			return column, nil
		}
	case "function":
		return func(truth app.Truth, key ...string) ([]string, error) {
			return h.ask(truth, askTruth.frame().number(number(words[1])).texts(key))
		}
	}
	return nil
}

// existence is a question whose query is asked only whether it has a row. It spells the first.
func (h *host) existence(words []string) question {
	if words[0] != "query" {
		return h.question(words)
	}
	always := plan.AlwaysHasRow(words[1])
	return func(truth app.Truth, key ...string) ([]string, error) {
		if always {
			return nil, errors.New("this asks whether there is a row, and the query always gives one: write SELECT 1 FROM")
		}
		result, err := truth.Query(words[1], texts(key))
		if err != nil || len(result.Rows) == 0 {
			return nil, err
		}
		cells := make([]string, len(result.Columns))
		for i, name := range result.Columns {
			cells[i] = name + " = " + result.Rows[0][i].Text()
		}
		return []string{strings.Join(cells, ", ")}, nil
	}
}

func texts(list []string) []mysql.Value {
	values := make([]mysql.Value, len(list))
	for i, s := range list {
		values[i] = mysql.Text(s)
	}
	return values
}

func perKey[T any](ask question, read func([]string) (T, error)) func(app.Truth, string) (T, error) {
	if ask == nil {
		return nil
	}
	return func(truth app.Truth, key string) (none T, err error) {
		list, err := ask(truth, key)
		if err != nil {
			return none, err
		}
		return read(list)
	}
}

// either is the answer of a function that has no opinion. No column holds it.
const either = "\x00either"

func owed(rows []string) (app.Due, error) {
	if len(rows) == 1 && rows[0] == either {
		return app.Due{Outcome: history.Either}, nil
	}
	return app.DueIf(len(rows) > 0), nil
}

func count(rows []string) (int, error) {
	if len(rows) == 1 {
		if n, err := strconv.Atoi(rows[0]); err == nil {
			return n, nil
		}
	}
	return 0, fmt.Errorf("an effect's query must give one whole number, as SELECT COUNT(*) does, and gave %q", rows)
}

func keys(ask question) func(app.Truth) ([]string, error) {
	if ask == nil {
		return nil
	}
	return func(truth app.Truth) ([]string, error) { return ask(truth) }
}

// invariant holds if the answer is empty.
func invariant(ask question) func(app.Truth) (bool, string, error) {
	return func(truth app.Truth) (bool, string, error) {
		breaches, err := ask(truth)
		if len(breaches) > 0 {
			return false, breaches[0], err
		}
		return true, "", err
	}
}

// ask has the JVM answer at once, whatever its threads are doing, and serves its reads meanwhile.
func (h *host) ask(truth app.Truth, f frames) ([]string, error) {
	h.link.last = nil // the question may come while a turn is served
	var mistake error // the function cannot catch it
	for {
		t, _, err := h.link.exchange(int64(truth.Now()), f)
		if err != nil {
			return nil, err
		}
		switch h.next(&t) {
		case query:
			f, err = rowsOf(truth, t.text(), t.texts())
		case readRedis:
			f, err = redisValues(truth, t.texts())
		case answer:
			failure, list := t.text(), t.texts()
			if mistake == nil && failure != "" {
				mistake = errors.New(failure)
			}
			return list, mistake
		default:
			h.link.broken = errors.New("a function of the ground truth may only read")
			return nil, h.link.broken
		}
		if err != nil {
			f, mistake = frames(nil).index(0), err
		}
	}
}

// next reads the kind of a frame, and takes the source files and notes that come before it.
func (h *host) next(t *turn) report {
	for len(*t) > 0 {
		switch kind := report(t.number()); kind {
		case sourceFile:
			name := t.text()
			h.sources[name] = t.text()
		case note:
			h.notices = append(h.notices, t.text())
		default:
			return kind
		}
	}
	return nothing
}

func rowsOf(truth app.Truth, sql string, args []string) (frames, error) {
	result, err := truth.Query(sql, texts(args))
	if err != nil {
		return nil, err
	}
	f := frames(nil).index(len(result.Rows))
	for _, row := range result.Rows {
		f = f.index(len(row))
		for _, cell := range row {
			f = f.flag(cell.IsNull()).text(cell.Text())
		}
	}
	return f, nil
}

// redisValues gives a reply as one row.
func redisValues(truth app.Truth, words []string) (frames, error) {
	answer, err := truth.Redis(redis.Command{Name: words[0], Args: words[1:]})
	if err != nil {
		return nil, err
	}
	items := []redis.Reply{answer}
	if answer.Type == redis.Array || answer.Type == redis.NilArray {
		items = answer.Items
	}
	f := frames(nil).index(1).index(len(items))
	for _, item := range items {
		if item.Type == redis.Integer {
			item.Text = strconv.FormatInt(item.Int, 10)
		}
		f = f.flag(item.Type == redis.Nil).text(item.Text)
	}
	return f, nil
}
