package plan

import (
	"cmp"
	"math"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/mysql"
	"github.com/pingcap/tidb/pkg/parser/opcode"
	driver "github.com/pingcap/tidb/pkg/parser/test_driver"
	"github.com/pingcap/tidb/pkg/parser/types"

	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// Field describes one column of a result, as the protocol's column definition does.
// A value may be of a narrower kind than its field, such as an integer in a DECIMAL.
type Field struct {
	Name                        string
	Table                       string // as the statement calls it; "" for an expression
	OriginalName, OriginalTable string
	FieldType
}

// FieldType is the type of a column or of an expression.
type FieldType struct {
	Code     byte   // the protocol's MYSQL_TYPE_*
	Flags    uint16 // the protocol's NOT_NULL_FLAG, UNSIGNED_FLAG and so on
	Length   uint32 // the widest value, in bytes of utf8mb4; for an expression, a generous guess
	Decimals uint8
	Binary   bool // its character set is binary, as that of all but text is
}

// Nullable reports whether a value may be NULL.
func (t FieldType) Nullable() bool { return !t.has(mysql.NotNullFlag) }

// Unsigned reports whether it is an UNSIGNED number.
func (t FieldType) Unsigned() bool { return t.has(mysql.UnsignedFlag) }

func (t FieldType) has(flag uint) bool { return uint(t.Flags)&flag != 0 }

func (t FieldType) with(flag uint, on bool) FieldType {
	if t.Flags &^= uint16(flag); on {
		t.Flags |= uint16(flag)
	}
	return t
}

// TypeName returns a name such as "VARCHAR" or "UNSIGNED BIGINT", as Go's MySQL driver spells it.
func (t FieldType) TypeName() string {
	code, charset := t.Code, ""
	switch {
	case t.has(mysql.EnumFlag):
		code = mysql.TypeEnum
	case t.has(mysql.SetFlag):
		code = mysql.TypeSet
	case code == mysql.TypeVarString:
		code = mysql.TypeVarchar
	case code == mysql.TypeNull:
		return "NULL"
	}
	if t.Binary {
		charset = "binary"
	}
	name := strings.ToUpper(types.TypeToStr(code, charset))
	if t.Unsigned() && strings.HasSuffix(name, "INT") {
		return "UNSIGNED " + name
	}
	return name
}

const (
	bytesPerCharacter = 4
	anyDecimals       = 31 // the protocol's "not fixed"
)

// The types of expressions.
var (
	nullType     = FieldType{Code: mysql.TypeNull, Binary: true}
	bigintType   = FieldType{Code: mysql.TypeLonglong, Length: 21, Binary: true}
	doubleType   = FieldType{Code: mysql.TypeDouble, Length: 23, Decimals: anyDecimals, Binary: true}
	varcharType  = FieldType{Code: mysql.TypeVarString, Length: 65532, Decimals: anyDecimals}
	jsonType     = FieldType{Code: mysql.TypeJSON, Length: math.MaxUint32, Binary: true}
	dateType     = FieldType{Code: mysql.TypeDate, Length: 10, Binary: true}
	datetimeType = FieldType{Code: mysql.TypeDatetime, Length: 19, Binary: true}
)

func decimalType(scale uint8) FieldType {
	return FieldType{Code: mysql.TypeNewDecimal, Length: 67, Decimals: min(scale, 30), Binary: true}
}

var integerWidths = map[byte]uint32{mysql.TypeTiny: 4, mysql.TypeShort: 6, mysql.TypeInt24: 9, mysql.TypeLong: 11, mysql.TypeLonglong: 20}

func (t FieldType) isInteger() bool {
	return integerWidths[t.Code] > 0 || t.Code == mysql.TypeYear || t.Code == mysql.TypeBit
}
func (t FieldType) isExact() bool { return t.isInteger() || t.Code == mysql.TypeNewDecimal }
func (t FieldType) isNumber() bool {
	return t.isExact() || t.Code == mysql.TypeDouble || t.Code == mysql.TypeFloat
}
func (t FieldType) isTime() bool {
	return t.Code == mysql.TypeDate || t.Code == mysql.TypeDatetime || t.Code == mysql.TypeTimestamp
}

// fieldType returns the type of one of the table's columns.
func (t *Table) fieldType(i int) FieldType {
	if t.System {
		return t.fixedType(i)
	}
	column := &t.Columns[i]
	return column.fieldType().with(mysql.NotNullFlag, column.NotNull).with(mysql.UnsignedFlag, column.Type.Unsigned).
		with(mysql.AutoIncrementFlag, i == t.AutoIncrement).with(mysql.PriKeyFlag, len(t.Indexes) > 0 && t.Indexes[0].Has(i))
}

func (t *Table) fixedType(i int) FieldType {
	for _, row := range t.Fixed {
		if !row[i].IsNull() {
			return typeOfValue(row[i]).with(mysql.NotNullFlag, false)
		}
	}
	return varcharType
}

func (column *Column) fieldType() FieldType {
	stored, d := &column.Type, &column.described
	t := FieldType{Code: types.StrToType(d.dataType), Decimals: uint8(stored.Scale), Binary: true}
	sign, point := uint32(1), uint32(min(stored.Scale, 1))
	if stored.Unsigned {
		sign = 0
	}
	switch t.Code {
	case mysql.TypeLonglong:
		t.Length = integerWidths[t.Code]
	case mysql.TypeTiny, mysql.TypeShort, mysql.TypeInt24, mysql.TypeLong:
		if t.Length = integerWidths[t.Code] - 1 + sign; d.columnType == "tinyint(1)" {
			t.Length = 1 // by which drivers know a boolean
		}
	case mysql.TypeBit:
		t.Length = uint32(stored.Length)
	case mysql.TypeYear:
		t.Length = 4
	case mysql.TypeNewDecimal:
		t.Length = uint32(stored.Digits) + point + sign
	case mysql.TypeFloat, mysql.TypeDouble:
		if t.Length = uint32(cmp.Or(stored.Digits, 22)); stored.Digits == 0 {
			t.Decimals = anyDecimals
		}
	case mysql.TypeDate, mysql.TypeDuration:
		t.Length = dateType.Length + point + uint32(stored.Scale)
	case mysql.TypeDatetime, mysql.TypeTimestamp:
		t.Length = datetimeType.Length + point + uint32(stored.Scale)
	case mysql.TypeJSON:
		return jsonType
	default:
		return column.textFieldType(t.Code)
	}
	return t
}

func (column *Column) textFieldType(code byte) FieldType {
	d, length := &column.described, column.Type.Length
	t := FieldType{Code: mysql.TypeString, Binary: strings.HasSuffix(d.dataType, "blob") || strings.HasSuffix(d.dataType, "binary")}
	switch {
	case d.large:
		t.Code = mysql.TypeBlob
	case code == mysql.TypeVarchar:
		t.Code = mysql.TypeVarString
	case code == mysql.TypeEnum, code == mysql.TypeSet:
		length = len(d.columnType)
	}
	if !t.Binary {
		length *= bytesPerCharacter
	}
	t.Length = uint32(min(max(length, 0), math.MaxUint32))
	return t.with(mysql.BlobFlag, d.large).with(mysql.BinaryFlag, t.Binary).
		with(mysql.EnumFlag, code == mysql.TypeEnum).with(mysql.SetFlag, code == mysql.TypeSet)
}

func typeOfValue(v value.Value) FieldType {
	t := varcharType
	switch v.Kind() {
	case value.KindNull:
		return nullType
	case value.KindInt:
		t = bigintType
	case value.KindDecimal:
		_, fraction, _ := strings.Cut(v.Text(), ".")
		t = decimalType(uint8(len(fraction)))
	default:
	}
	return t.with(mysql.NotNullFlag, true)
}

// computedType drops what is true only of a column that is read as it is.
func (t FieldType) computedType() FieldType {
	return t.with(mysql.NotNullFlag|mysql.PriKeyFlag|mysql.AutoIncrementFlag, false)
}

// common returns a type that holds the values of both.
func (t FieldType) common(other FieldType) FieldType {
	wider := varcharType
	switch decimals := max(t.Decimals, other.Decimals); {
	case t.Code == mysql.TypeNull:
		wider = other
	case other.Code == mysql.TypeNull:
		wider = t
	case t.Code == other.Code && t.Unsigned() == other.Unsigned() && t.Binary == other.Binary:
		wider = t
		wider.Length, wider.Decimals = max(t.Length, other.Length), decimals
	case t.isInteger() && other.isInteger():
		wider = bigintType
	case t.isExact() && other.isExact():
		wider = decimalType(decimals)
	case t.isNumber() && other.isNumber():
		wider = doubleType
	case t.isTime() && other.isTime():
		wider = datetimeType
		wider.Decimals = decimals
	}
	return wider.computedType()
}

func commonType(operands ...operand) FieldType {
	t := nullType
	for _, o := range operands {
		t = t.common(o.typ)
	}
	return t
}

// infer returns the type of an expression whose translation has not given it one.
func (c *compiler) infer(node ast.ExprNode, e Expr) FieldType {
	switch n := node.(type) {
	case *driver.ParamMarkerExpr:
		return varcharType
	case *driver.ValueExpr:
		return typeOfValue(e(nil))
	case *ast.VariableExpr:
		return typeOfValue(e(&Env{Settings: DefaultSettings()})).computedType()
	case *ast.UnaryOperationExpr:
		if n.Op == opcode.Minus || n.Op == opcode.Plus {
			return arithmeticType(value.Minus, bigintType, c.numberType(n.V))
		}
	case *ast.BinaryOperationExpr:
		if op, ok := arithmetic[n.Op]; ok {
			return arithmeticType(op, c.numberType(n.L), c.numberType(n.R))
		}
	case *ast.CaseExpr:
		t := c.compiled[n.ElseClause].typ
		if n.ElseClause == nil {
			t = nullType
		}
		for _, clause := range n.WhenClauses {
			t = t.common(c.compiled[clause.Result].typ)
		}
		return t
	}
	return bigintType // a condition
}

// numberType takes a ? for a decimal, which loses nothing of whatever number is sent.
func (c *compiler) numberType(node ast.ExprNode) FieldType {
	if _, ok := node.(*driver.ParamMarkerExpr); ok {
		return decimalType(30)
	}
	return c.compiled[node].typ
}

func arithmeticType(op value.Operator, a, b FieldType) FieldType {
	switch {
	case op == value.DivideWhole, op != value.Divide && a.isInteger() && b.isInteger():
		return bigintType.with(mysql.UnsignedFlag, a.Unsigned() || b.Unsigned() && op != value.Remainder)
	case !a.isExact() || !b.isExact():
		return doubleType
	case op == value.Divide:
		return decimalType(a.Decimals + 4)
	case op == value.Times:
		return decimalType(a.Decimals + b.Decimals)
	}
	return decimalType(max(a.Decimals, b.Decimals))
}

func (a *Aggregate) resultType() FieldType {
	switch t := a.argument.typ; {
	case a.name == "COUNT":
		return bigintType.with(mysql.NotNullFlag, true)
	case a.name == "MIN", a.name == "MAX":
		return t.computedType()
	case a.name == "GROUP_CONCAT":
		return varcharType
	case !t.isExact():
		return doubleType
	case a.name == "AVG":
		return decimalType(t.Decimals + 4)
	default:
		return decimalType(t.Decimals)
	}
}

// output adds a column to the query's result.
func (d *draft) output(name string, o operand) {
	field := Field{Name: name, FieldType: o.typ}
	if b := o.table; b != nil {
		field.Table, field.OriginalTable, field.OriginalName = b.name, b.table.Name, b.table.Columns[o.column].Name
	}
	d.outputs, d.Columns, d.Fields = append(d.outputs, o), append(d.Columns, name), append(d.Fields, field)
}

// Fields describes the columns that the statement returns. It is nil unless that is a query.
func (st *Statement) Fields() []Field {
	if query, ok := st.Action.(*Select); ok {
		return query.Fields
	}
	return nil
}
