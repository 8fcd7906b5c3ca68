package sqldriver

import (
	"database/sql"
	"math"
	"reflect"
	"strings"
)

// What sql.Rows.ColumnTypes reports, as the real driver does with parseTime=true.

func (a *answer) ColumnTypeDatabaseTypeName(i int) string { return a.fields[i].TypeName() }

func (a *answer) ColumnTypeNullable(i int) (nullable, ok bool) { return a.fields[i].Nullable(), true }

func (a *answer) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	const notFixed = 31
	f := &a.fields[i]
	scale = int64(f.Decimals)
	switch f.TypeName() {
	case "DECIMAL":
		return int64(f.Length) - 1 - min(scale, 1), scale, true
	case "DATETIME", "TIMESTAMP", "TIME":
		return scale, scale, true
	case "FLOAT", "DOUBLE":
		if scale == notFixed {
			scale = math.MaxInt64
		}
		return math.MaxInt64, scale, true
	}
	return 0, 0, false
}

var scanTypes = map[string]reflect.Type{
	"TINYINT": reflect.TypeFor[int8](), "UNSIGNED TINYINT": reflect.TypeFor[uint8](),
	"SMALLINT": reflect.TypeFor[int16](), "UNSIGNED SMALLINT": reflect.TypeFor[uint16](), "YEAR": reflect.TypeFor[uint16](),
	"MEDIUMINT": reflect.TypeFor[int32](), "UNSIGNED MEDIUMINT": reflect.TypeFor[uint32](),
	"INT": reflect.TypeFor[int32](), "UNSIGNED INT": reflect.TypeFor[uint32](),
	"BIGINT": reflect.TypeFor[int64](), "UNSIGNED BIGINT": reflect.TypeFor[uint64](),
	"FLOAT": reflect.TypeFor[float32](), "DOUBLE": reflect.TypeFor[float64](),
}

func (a *answer) ColumnTypeScanType(i int) reflect.Type {
	name, nullable := a.fields[i].TypeName(), a.fields[i].Nullable()
	switch number := scanTypes[name]; {
	case number != nil && !nullable:
		return number
	case name == "FLOAT", name == "DOUBLE":
		return reflect.TypeFor[sql.NullFloat64]()
	case number != nil:
		return reflect.TypeFor[sql.NullInt64]()
	case strings.HasPrefix(name, "DATE"), name == "TIMESTAMP":
		return reflect.TypeFor[sql.NullTime]()
	case name == "BLOB", name == "BIT", strings.HasSuffix(name, "BINARY"):
		return reflect.TypeFor[[]byte]()
	case nullable:
		return reflect.TypeFor[sql.NullString]()
	}
	return reflect.TypeFor[string]()
}
