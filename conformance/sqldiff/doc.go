// Package sqldiff holds the differential tests of the SQL engine: the same
// statements go to the model and to a real MySQL server, and the answers must
// be the same. They are skipped when there is no server. See docs/reference/sql.md.
package sqldiff
