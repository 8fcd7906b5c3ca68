package plan

import (
	"regexp"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
)

// What MySQL's grammar has and the parser's lacks, but can be spelled otherwise. gap.go names the rest.
var (
	aliasClause = regexp.MustCompile("(?is)\\b(AS\\s+(\\w+|`[^`]+`)\\s*(?:\\(([^()]*)\\))?)\\s*(?:ON\\s+DUPLICATE\\s+KEY|;?\\s*$)")
	// Words that change nothing. The options of START TRANSACTION are read from the text.
	needless = regexp.MustCompile(`(?i)^\s*(?:(?:BEGIN|COMMIT|ROLLBACK)\s+(WORK)\b|START\s+TRANSACTION\s+` +
		`(WITH\s+CONSISTENT\s+SNAPSHOT\s*,)|START\s+TRANSACTION\s+READ\s+\w+\s*(,\s*WITH\s+CONSISTENT\s+SNAPSHOT)|RENAME\s+TABLE(S)\b)`)
	// In a definition: storage options, and the newer name of utf8.
	definesTable = regexp.MustCompile(`(?i)^\s*(?:CREATE|ALTER)\s`)
	respellings  = regexp.MustCompile(`(?i)\bAUTOEXTEND_SIZE\s*=?\s*\w+|\bENGINE_ATTRIBUTE\s*=?\s*'[^']*'|\bNOT\s+SECONDARY\b|\bSTART\s+TRANSACTION\b|\butf8mb3_`)
)

// insertAlias is the name in INSERT ... AS name (columns).
type insertAlias struct {
	name    string
	columns []string
}

// parseStatement is parse, with a second try at what the parser can't read.
func parseStatement(sql string) ([]source, insertAlias, error) {
	sources, err := parse(sql)
	if err == nil || len(sql) > maxBytes {
		return sources, insertAlias{}, err
	}
	if at := needless.FindStringSubmatchIndex(sql); at != nil {
		start := max(at[2], at[4], at[6], at[8])
		if sources, err := parse(blank(sql, start, at[1])); err == nil && len(sources) == 1 {
			sources[0].text = sql
			return sources, insertAlias{}, nil
		}
	}
	if definesTable.MatchString(sql) && respellings.MatchString(sql) {
		return parseStatement(respellings.ReplaceAllStringFunc(sql, func(words string) string {
			if strings.EqualFold(words, "utf8mb3_") {
				return "utf8_"
			}
			return blank(words, 0, len(words))
		}))
	}
	if all := aliasClause.FindAllStringSubmatchIndex(sql, -1); all != nil {
		if sources, alias, ok := parseWithAlias(sql, all[len(all)-1]); ok {
			return sources, alias, nil
		}
	}
	return nil, insertAlias{}, err
}

func parseWithAlias(sql string, at []int) (sources []source, alias insertAlias, ok bool) {
	sources, err := parse(blank(sql, at[2], at[3]))
	if err != nil || len(sources) == 0 {
		return nil, alias, false
	}
	alias.name = strings.Trim(sql[at[4]:at[5]], "`")
	if at[6] >= 0 {
		for column := range strings.SplitSeq(sql[at[6]:at[7]], ",") {
			alias.columns = append(alias.columns, strings.Trim(column, "` \t\r\n"))
		}
	}
	insert, ok := sources[0].node.(*ast.InsertStmt)
	return sources, alias, ok && insert.Select == nil && !insert.IsReplace
}

// blank overwrites some of the text with spaces, so that all else keeps its line and offset.
func blank(sql string, start, end int) string {
	text := []byte(sql)
	for i := start; i < end; i++ {
		if text[i] != '\n' {
			text[i] = ' '
		}
	}
	return string(text)
}

// aliased resolves a name for a column of the row that an upsert tried to add.
func (c *compiler) aliased(s *scope, name *ast.ColumnName) (o operand, ok bool) {
	qualified := name.Table.O != ""
	if s.upsert == nil || c.alias.name == "" || qualified && name.Table.O != c.alias.name {
		return o, false
	}
	table := s.upsert.Table
	for i, column := range s.upsert.Columns {
		if c.alias.columns == nil && qualified && table.Column(name.Name.O) == column ||
			i < len(c.alias.columns) && strings.EqualFold(c.alias.columns[i], name.Name.O) {
			c.uses |= 1 << 1
			return operand{Term: Term{Eval: table.cell(1, column), Collation: table.Columns[column].Type.Collation}, typ: table.fieldType(column)}, true
		}
	}
	return o, false
}
