package plan

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pingcap/tidb/pkg/parser"
	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/charset"
	"github.com/pingcap/tidb/pkg/parser/format"
	driver "github.com/pingcap/tidb/pkg/parser/test_driver"

	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// Limits on SQL text, far above real use.
const (
	maxBytes   = 1 << 20
	maxDepth   = 1000 // of nested expressions
	maxSlots   = 61   // tables in one statement, as in MySQL
	maxPattern = 1024 // bytes of a LIKE pattern
	maxQuoted  = 60   // characters of SQL that a message repeats
)

// The parser turns down the character sets that TiDB can't store. Here all text is kept as it comes.
func init() {
	for name := range strings.FieldsSeq("armscii8 big5 cp1250 cp1251 cp1256 cp1257 cp850 cp852 cp866 cp932 dec8 eucjpms euckr gb18030 gb2312 " +
		"geostd8 greek hebrew hp8 keybcs2 koi8r koi8u latin2 latin5 latin7 macce macroman sjis swe7 tis620 ucs2 ujis utf16 utf16le utf32") {
		charset.AddCharset(&charset.Charset{Name: name, DefaultCollation: name + "_general_ci", Collations: map[string]*charset.Collation{}})
	}
}

var parsers = sync.Pool{New: func() any { return parser.New() }}

// source is one parsed statement and its place in the text.
type source struct {
	node   ast.StmtNode
	text   string // all of the SQL
	start  int    // where the statement's first word is
	end    int
	line   int // of start
	params []*driver.ParamMarkerExpr
}

// parse splits SQL text into statements.
func parse(sql string) ([]source, error) {
	if len(sql) > maxBytes {
		return nil, value.Mistakef("the SQL is %d bytes long, and the limit is %d", len(sql), maxBytes)
	}
	return parseAll(strings.TrimPrefix(sql, "\ufeff"))
}

func parseAll(sql string) ([]source, error) {
	nodes, err := runParser(sql)
	if err != nil {
		return nil, err
	}
	sources := make([]source, len(nodes))
	previous := source{line: 1}
	for i, node := range nodes {
		s := previous.following(sql, node)
		if err := s.findParams(); err != nil {
			return nil, err
		}
		sources[i], previous = s, s
	}
	return sources, nil
}

func runParser(sql string) (nodes []ast.StmtNode, err error) {
	defer func() {
		// The parser's literals panic on a number that no DECIMAL can hold.
		if recover() != nil {
			err = value.Mistakef("the SQL has a literal that can't be read, such as a number of over 65 digits")
		}
	}()
	p := parsers.Get().(*parser.Parser)
	nodes, _, err = p.ParseSQL(sql)
	nodes = slices.Clone(nodes)
	parsers.Put(p)
	if err != nil {
		return nil, syntaxMistake(sql, err)
	}
	return nodes, nil
}

var (
	syntaxError = regexp.MustCompile(`(?s)line (\d+) column \d+ near "(.*)"`)
	preamble    = regexp.MustCompile(`^(?s:[\s;]|(?:--|#)[^\n]*|/\*[^!].*?\*/)*`)
)

func syntaxMistake(sql string, err error) error {
	match := syntaxError.FindStringSubmatch(err.Error())
	if _, charset, found := strings.Cut(err.Error(), "Unsupported character introducer: "); found {
		return value.Mistakef("a literal in the character set %s is not supported", charset)
	} else if match == nil {
		return value.Mistakef("SQL syntax error: %s", err)
	}
	near := match[2]
	line, _ := strconv.Atoi(match[1])
	if strings.HasSuffix(sql, near) {
		if mistake := fullWidthMistake(sql, len(sql)-len(near)); mistake != nil {
			return mistake
		}
		line = 1 + strings.Count(sql[:len(sql)-len(near)], "\n")
	}
	if unsupported := findGap(sql, line); unsupported != nil {
		return unsupported
	}
	if strings.TrimSpace(near) == "" {
		line = 1 + strings.Count(strings.TrimRight(sql, " \t\r\n"), "\n")
		return &value.Mistake{Line: line, Cause: "SQL syntax error: the statement ends too soon"}
	}
	return &value.Mistake{Line: line, Cause: fmt.Sprintf("SQL syntax error near %q", excerpt(near))}
}

func excerpt(sql string) string {
	line, _, _ := strings.Cut(sql, "\n")
	return strings.TrimSpace(value.FirstRunes(line, maxQuoted))
}

// following locates the statement that comes after s.
func (s source) following(sql string, node ast.StmtNode) source {
	text := node.OriginalText()
	begin := s.end + max(strings.Index(sql[s.end:], text), 0)
	next := source{node: node, text: sql, end: min(begin+len(text), len(sql))}
	next.start = begin + len(preamble.FindString(sql[begin:next.end]))
	next.line = s.line + strings.Count(sql[s.start:next.start], "\n")
	return next
}

func (s *source) lineAt(offset int) int {
	return s.line + strings.Count(s.text[s.start:min(max(offset, s.start), s.end)], "\n")
}

// findParams numbers the ? in the order of the text, and checks the nesting.
func (s *source) findParams() error {
	var v paramFinder
	s.node.Accept(&v)
	if v.tooDeep {
		return &value.Mistake{Line: s.line, Cause: fmt.Sprintf("the SQL is nested more than %d deep", maxDepth)}
	}
	slices.SortFunc(v.params, func(a, b *driver.ParamMarkerExpr) int { return cmp.Compare(a.Offset, b.Offset) })
	s.params = slices.Compact(v.params)
	for i, p := range s.params {
		p.Order = i
	}
	return nil
}

type paramFinder struct {
	params  []*driver.ParamMarkerExpr
	depth   int
	tooDeep bool
}

func (v *paramFinder) Enter(n ast.Node) (node ast.Node, skipChildren bool) {
	if p, ok := n.(*driver.ParamMarkerExpr); ok {
		v.params = append(v.params, p)
	}
	v.depth++
	v.tooDeep = v.tooDeep || v.depth > maxDepth
	return n, v.tooDeep
}

func (v *paramFinder) Leave(n ast.Node) (node ast.Node, ok bool) {
	v.depth--
	return n, true
}

// restore writes a node back as SQL.
func restore(n ast.Node) string {
	var b strings.Builder
	flags := format.RestoreStringSingleQuotes | format.RestoreKeyWordUppercase | format.RestoreStringWithoutCharset
	if err := n.Restore(format.NewRestoreCtx(flags, &b)); err != nil {
		return "this expression"
	}
	return b.String()
}
