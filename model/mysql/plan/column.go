package plan

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/mysql"
	"github.com/pingcap/tidb/pkg/parser/types"

	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// description is what information_schema says of a column, beyond its Type.
type description struct {
	dataType, columnType, comment, generation string
	defaultText                               value.Value
	large                                     bool // TEXT, BLOB or JSON
}

var integerBits = map[byte]int{mysql.TypeTiny: 8, mysql.TypeShort: 16, mysql.TypeInt24: 24, mysql.TypeLong: 32, mysql.TypeLonglong: 64}

var largeLengths = map[byte]int{
	mysql.TypeTinyBlob: 1<<8 - 1, mysql.TypeBlob: 1<<16 - 1, mysql.TypeMediumBlob: 1<<24 - 1,
	mysql.TypeLongBlob: 1<<32 - 1, mysql.TypeJSON: 1<<32 - 1,
}

func (c *compiler) addColumn(table *Table, n declaredColumn) {
	name := n.Name.Name.O
	if table.Column(name) >= 0 {
		panic(c.reject(1060, name, "table %s has two columns named %s", table.Name, name))
	}
	column := Column{Name: name, Type: c.columnType(&n.ColumnDef, n.collation), described: describe(n.Tp)}
	for _, option := range n.Options {
		if option.Tp != ast.ColumnOptionAutoIncrement {
			c.columnOption(&column, option)
			continue
		}
		c.refuse(column.Type.Kind == value.KindDecimal, "AUTO_INCREMENT on a FLOAT or DOUBLE")
		if table.AutoIncrement >= 0 || column.Type.Kind != value.KindInt {
			panic(c.mistake(name, "a table may have one AUTO_INCREMENT column, of an integer type"))
		}
		table.AutoIncrement, column.NotNull = len(table.Columns), true
	}
	if n.converted && column.Type.Kind == value.KindText && n.Tp.GetCharset() != "binary" {
		column.Type.Collation = n.collation
	}
	table.Columns = append(table.Columns, column)
}

// generate compiles the generated columns, once all columns are known.
func (c *compiler) generate(table *Table) {
	for i, column := range table.definition.columns {
		for _, option := range column.Options {
			if option.Tp != ast.ColumnOptionGenerated {
				continue
			}
			e, unsupported := c.rowExpr(table, option.Expr)
			if unsupported != nil {
				panic(c.mistake(column.Name.Name.O, "the generated column %s: %s", column.Name.Name.O, unsupported.Cause))
			}
			table.Columns[i].Generated, table.Generated = e, append(table.Generated, i)
		}
	}
}

func (c *compiler) columnOption(column *Column, option *ast.ColumnOption) {
	switch option.Tp {
	case ast.ColumnOptionNotNull:
		column.NotNull = true
	case ast.ColumnOptionDefaultValue:
		c.columnDefault(column, option.Expr)
	case ast.ColumnOptionOnUpdate:
		column.OnUpdate = c.expr(option.Expr)
	case ast.ColumnOptionComment:
		column.described.comment = c.expr(option.Expr)(&Env{}).Text()
	case ast.ColumnOptionCollate:
		column.Type.Collation = c.collation("", option.StrValue, value.Collation{})
	case ast.ColumnOptionGenerated:
		column.described.generation = restore(option.Expr)
	case ast.ColumnOptionNull, ast.ColumnOptionColumnFormat, ast.ColumnOptionStorage:
	default:
		panic(c.mistake(column.Name, "column %s: %s is not supported", column.Name, excerpt(restore(option))))
	}
}

// columnDefault refuses a default that is not simulated only when a row takes it.
func (c *compiler) columnDefault(column *Column, node ast.ExprNode) {
	text := restore(node)
	e, unsupported := c.rowExpr(&Table{}, node)
	if column.Type.Zero().IsTime() && (strings.HasPrefix(text, "'0000-00-00") || text == "0") {
		unsupported = &value.Mistake{Cause: "a zero date is not supported"}
	}
	if unsupported != nil {
		err := value.Mistakef("the default of column %s: %s", column.Name, unsupported.Cause)
		column.Default, column.described.defaultText = func(env *Env) value.Value { return env.Fail(err) }, value.Text(strings.Trim(text, "'"))
		return
	}
	column.Default = e
	if _, isCall := node.(*ast.FuncCallExpr); isCall {
		t := column.Type
		column.Default = func(env *Env) value.Value { return env.ToStored(&t, e(env)) }
		column.described.defaultText = value.Text(strings.TrimSuffix(text, "()"))
		return
	}
	switch stored, err := column.Type.Store(e(&Env{}), column.Name); {
	case err != nil:
		panic(c.reject(1067, column.Name, "column %s can't hold its default, %s", column.Name, excerpt(text)))
	case stored.IsNull():
	case column.Type.Form == value.Bit:
		column.described.defaultText = value.Text(fmt.Sprintf("b'%b'", stored.Int()))
	default:
		column.described.defaultText = value.Text(stored.Text())
	}
}

func (c *compiler) columnType(n *ast.ColumnDef, inherited value.Collation) value.Type {
	tp := n.Tp
	unsigned := mysql.HasUnsignedFlag(tp.GetFlag())
	if bits, ok := integerBits[tp.GetType()]; ok {
		return integerType(bits, unsigned)
	}
	length, scale := max(tp.GetFlen(), 0), max(tp.GetDecimal(), 0)
	switch tp.GetType() {
	case mysql.TypeNewDecimal:
		length = cmp.Or(length, 10)
		fallthrough
	case mysql.TypeFloat, mysql.TypeDouble:
		if tp.GetType() != mysql.TypeNewDecimal {
			length = min(length, 65)
		}
		if length <= 65 && scale <= min(length, 30) {
			return value.Type{Kind: value.KindDecimal, Digits: length, Scale: scale, Unsigned: unsigned}
		}
	case mysql.TypeBit:
		return value.Type{Kind: value.KindInt, Form: value.Bit, Length: max(length, 1), Max: math.MaxInt64 >> max(63-max(length, 1), 0), Unsigned: true}
	case mysql.TypeYear:
		return value.Type{Kind: value.KindInt, Form: value.Year, Max: 2155}
	case mysql.TypeDuration:
		if scale <= 6 {
			return value.Type{Kind: value.KindText, Form: value.Clock, Scale: scale}
		}
	case mysql.TypeDate, mysql.TypeDatetime, mysql.TypeTimestamp:
		if scale <= 6 {
			return timeType(tp.GetType(), scale)
		}
	default:
		if t, ok := c.textType(tp, inherited); ok {
			return t
		}
	}
	panic(c.mistake(n.Name.Name.O, "column %s: the type %s is not supported", n.Name.Name.O, strings.ToUpper(tp.CompactStr())))
}

func integerType(bits int, unsigned bool) value.Type {
	highest := int64(math.MaxInt64) >> (64 - bits)
	if unsigned {
		return value.Type{Kind: value.KindInt, Max: (highest<<1 | 1) & math.MaxInt64, Unsigned: true}
	}
	return value.Type{Kind: value.KindInt, Min: -highest - 1, Max: highest}
}

func timeType(kind byte, precision int) value.Type {
	newYear := func(year int) int64 { return time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro() }
	t := value.Type{Kind: value.KindDateTime, Scale: precision, Min: newYear(1), Max: newYear(10_000) - 1}
	switch kind {
	case mysql.TypeDate:
		t.Kind = value.KindDate
	case mysql.TypeTimestamp:
		t.Min, t.Max, t.InUTC = 1e6, (math.MaxInt32+1)*1e6-1, true
	}
	return t
}

func (c *compiler) textType(tp *types.FieldType, inherited value.Collation) (t value.Type, ok bool) {
	t = value.Type{Kind: value.KindText, Length: tp.GetFlen(), InBytes: tp.GetCharset() == "binary"}
	t.Collation = c.collation(tp.GetCharset(), tp.GetCollate(), inherited)
	if mysql.HasBinaryFlag(tp.GetFlag()) && !t.InBytes {
		t.Collation = value.Collation{Binary: true, PadSpace: true}
	}
	switch kind := tp.GetType(); {
	case largeLengths[kind] > 0:
		t.Length, t.InBytes, t.JSON = largeLengths[kind], true, kind == mysql.TypeJSON
	case kind == mysql.TypeString:
		t.Length, t.Trimmed = max(t.Length, 1), !t.InBytes
	case kind == mysql.TypeEnum:
		t.Members = tp.GetElems()
	case kind == mysql.TypeSet:
		t.Members, t.Form = tp.GetElems(), value.Set
	case kind != mysql.TypeVarchar:
		return t, false
	}
	return t, t.Length >= 0 || t.Members != nil
}

func (c *compiler) collation(charset, collate string, inherited value.Collation) value.Collation {
	charset, collate = strings.ToLower(charset), strings.ToLower(collate)
	pads := !strings.Contains(collate, "0900")
	switch {
	case charset == "binary" || collate == "binary":
		return value.Collation{Binary: true}
	case strings.HasSuffix(collate, "_bin"):
		return value.Collation{Binary: true, PadSpace: pads}
	case collate != "":
		c.refuse(!strings.HasSuffix(collate, "_ci") || strings.Contains(collate, "_as_"), collate)
		return value.Collation{PadSpace: pads}
	case charset != "":
		return value.Collation{PadSpace: charset != "utf8mb4"}
	}
	return inherited
}

func describe(tp *types.FieldType) description {
	d := description{
		dataType: types.TypeToStr(tp.GetType(), tp.GetCharset()), columnType: tp.CompactStr(),
		large: largeLengths[tp.GetType()] > 0,
	}
	isBool := tp.GetType() == mysql.TypeTiny && tp.GetFlen() == 1
	if integerBits[tp.GetType()] > 0 && !isBool {
		d.columnType = d.dataType
	}
	if mysql.HasUnsignedFlag(tp.GetFlag()) {
		d.columnType += " unsigned"
	}
	if tp.GetType() == mysql.TypeYear || tp.GetType() == mysql.TypeBit {
		d.columnType = strings.TrimSuffix(strings.TrimSuffix(d.columnType, " unsigned"), "(-1)")
	}
	return d
}
