// Package mysqltest spells out a statement's answer, so that tests can compare
// the model's with an expected one, or with a real server's.
package mysqltest

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rmqsim/rmqsim/model/mysql"
)

// Describe returns rows as "a,1;b,2", and otherwise "2 rows", "1 rows, id 7" or "error 1062".
func Describe(result *mysql.Result, err error) string {
	if failure, ok := errors.AsType[*mysql.Error](err); ok {
		return fmt.Sprint("error ", failure.Code)
	}
	switch {
	case err != nil:
		return err.Error()
	case result.LastInsertID != 0:
		return fmt.Sprint(result.Affected, " rows, id ", result.LastInsertID)
	case result.Columns == nil:
		return fmt.Sprint(result.Affected, " rows")
	}
	rows := make([]string, len(result.Rows))
	for i, row := range result.Rows {
		cells := make([]string, len(row))
		for j, v := range row {
			cells[j] = v.String()
		}
		rows[i] = strings.Join(cells, ",")
	}
	return strings.Join(rows, ";")
}

// Date is the one on which the answers of the real server are recorded.
var Date = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)
