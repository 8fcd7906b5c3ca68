package plan

import (
	"strconv"
	"strings"

	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// systemTable returns the part of information_schema that ORMs read to migrate, or nil.
func (c *compiler) systemTable(name string) *Table {
	const owner = "TABLE_SCHEMA TABLE_NAME "
	switch name {
	case "schemata":
		return systemTable(name, "SCHEMA_NAME", [][]value.Value{{value.Text(c.databaseName())}})
	case "keywords":
		return systemTable(name, "WORD RESERVED", keywords())
	case "tables":
		return systemTable(name, owner+"TABLE_TYPE ENGINE TABLE_COMMENT", c.describe(describeTable))
	case "columns":
		return systemTable(name, owner+"COLUMN_NAME ORDINAL_POSITION COLUMN_DEFAULT IS_NULLABLE DATA_TYPE COLUMN_TYPE "+
			"CHARACTER_MAXIMUM_LENGTH NUMERIC_PRECISION NUMERIC_SCALE DATETIME_PRECISION COLUMN_KEY EXTRA COLUMN_COMMENT",
			c.describe(describeColumns))
	case "statistics":
		return systemTable(name, owner+"INDEX_NAME NON_UNIQUE SEQ_IN_INDEX COLUMN_NAME", c.describe(describeIndexes))
	case "table_constraints":
		return systemTable(name, owner+"CONSTRAINT_SCHEMA CONSTRAINT_NAME CONSTRAINT_TYPE", c.describe(c.describeConstraints))
	default:
		return nil
	}
}

func systemTable(name, columns string, rows [][]value.Value) *Table {
	table := &Table{Name: name, System: true, Fixed: rows}
	for column := range strings.FieldsSeq(columns) {
		table.Columns = append(table.Columns, Column{Name: column})
	}
	return table
}

// describe gathers rows about each table, and begins each with the table's name.
func (c *compiler) describe(about func(t *Table, add func(...value.Value))) (rows [][]value.Value) {
	for _, t := range c.catalog.tablesIn(c.database) {
		about(t, func(row ...value.Value) {
			rows = append(rows, append([]value.Value{value.Text(c.databaseName()), value.Text(t.Name)}, row...))
		})
	}
	return rows
}

func describeTable(_ *Table, add func(...value.Value)) {
	add(value.Text("BASE TABLE"), value.Text("InnoDB"), value.Text(""))
}

func describeColumns(t *Table, add func(...value.Value)) {
	for i, column := range t.Columns {
		nullable, extra := "YES", ""
		if column.NotNull {
			nullable = "NO"
		}
		if i == t.AutoIncrement {
			extra = "auto_increment"
		}
		d := column.described
		length, digits, scale, precision := sizes(&column.Type)
		add(value.Text(column.Name), value.Int(int64(i+1)), d.defaultText, value.Text(nullable),
			value.Text(d.dataType), value.Text(d.columnType), length, digits, scale, precision,
			value.Text(t.keyRole(i)), value.Text(extra), value.Text(d.comment))
	}
}

func sizes(t *value.Type) (length, digits, scale, precision value.Value) {
	const doubleDigits = 22
	switch {
	case t.Form == value.Bit:
		digits = value.Int(int64(t.Length))
	case t.Form == value.Clock:
		precision = value.Int(int64(t.Scale))
	case t.Form == value.Year:
	case t.Kind == value.KindText && !t.JSON:
		length = value.Int(int64(t.Length))
	case t.Kind == value.KindInt:
		digits, scale = value.Int(int64(len(strconv.FormatInt(t.Max, 10)))), value.Int(0)
	case t.Kind == value.KindDecimal && t.Digits == 0:
		digits = value.Int(doubleDigits)
	case t.Kind == value.KindDecimal:
		digits, scale = value.Int(int64(t.Digits)), value.Int(int64(t.Scale))
	case t.Kind == value.KindDateTime:
		precision = value.Int(int64(t.Scale))
	}
	return length, digits, scale, precision
}

func (t *Table) keyRole(column int) string {
	if t.Indexes[0].Has(column) {
		return "PRI"
	}
	role := ""
	for _, x := range t.Indexes {
		if x.Parts[0].Column == column {
			if x.Unique && x.Declared == 1 {
				return "UNI"
			}
			role = "MUL"
		}
	}
	return role
}

func (t *Table) declaredIndexes() []*Index {
	if t.RowID {
		return t.Indexes[1:]
	}
	return t.Indexes
}

func describeIndexes(t *Table, add func(...value.Value)) {
	for _, name := range t.omittedIndexes {
		add(value.Text(name), value.Int(1), value.Int(1), value.Text(""))
	}
	for _, x := range t.declaredIndexes() {
		for i, part := range x.Parts[:x.Declared] {
			add(value.Text(x.Name), value.Bool(!x.Unique), value.Int(int64(i+1)), value.Text(t.Columns[part.Column].Name))
		}
	}
}

func (c *compiler) describeConstraints(t *Table, add func(...value.Value)) {
	constraint := func(name, kind string) { add(value.Text(c.databaseName()), value.Text(name), value.Text(kind)) }
	for _, x := range t.declaredIndexes() {
		if x.Name == primaryName {
			constraint(x.Name, "PRIMARY KEY")
		} else if x.Unique {
			constraint(x.Name, "UNIQUE")
		}
	}
	for _, key := range t.foreignKeys {
		constraint(key.name, "FOREIGN KEY")
	}
	for _, check := range t.Checks {
		constraint(check.Name, "CHECK")
	}
}
