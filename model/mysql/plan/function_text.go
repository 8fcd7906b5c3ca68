package plan

import (
	"crypto/md5"  //nolint:gosec // it is SQL's MD5()
	"crypto/sha1" //nolint:gosec // it is SQL's SHA1()
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/rmqsim/rmqsim/model/mysql/value"
)

var textFunctions = map[string]function{
	"concat":          {1, many, varcharType, concat},
	"lower":           {1, 1, varcharType, ofText(strings.ToLower)},
	"upper":           {1, 1, varcharType, ofText(strings.ToUpper)},
	"ltrim":           {1, 1, varcharType, ofText(func(s string) string { return strings.TrimLeft(s, " ") })},
	"rtrim":           {1, 1, varcharType, ofText(func(s string) string { return strings.TrimRight(s, " ") })},
	"reverse":         {1, 1, varcharType, ofText(reverse)},
	"md5":             {1, 1, varcharType, ofText(func(s string) string { return fmt.Sprintf("%x", md5.Sum([]byte(s))) })},  //nolint:gosec // as above
	"sha1":            {1, 1, varcharType, ofText(func(s string) string { return fmt.Sprintf("%x", sha1.Sum([]byte(s))) })}, //nolint:gosec // as above
	"crc32":           {1, 1, bigintType, func(c call) value.Value { return value.Int(int64(crc32.ChecksumIEEE([]byte(c.text(0))))) }},
	"hex":             {1, 1, varcharType, toHex},
	"unhex":           {1, 1, varcharType, fromHex},
	"length":          {1, 1, bigintType, func(c call) value.Value { return value.Int(int64(len(c.text(0)))) }},
	"char_length":     {1, 1, bigintType, func(c call) value.Value { return value.Int(int64(utf8.RuneCountInString(c.text(0)))) }},
	"left":            {2, 2, varcharType, func(c call) value.Value { return value.Text(value.FirstRunes(c.text(0), c.integer(1))) }},
	"right":           {2, 2, varcharType, right},
	"substring":       {2, 3, varcharType, substring},
	"substring_index": {3, 3, varcharType, substringIndex},
	"replace":         {3, 3, varcharType, replace},
	"repeat":          {2, 2, varcharType, repeat},
	"lpad":            {3, 3, varcharType, pad(func(s, padding string) string { return padding + s })},
	"rpad":            {3, 3, varcharType, pad(func(s, padding string) string { return s + padding })},
	"locate":          {2, 3, bigintType, func(c call) value.Value { return locate(c, c.text(0), c.text(1)) }},
	"instr":           {2, 2, bigintType, func(c call) value.Value { return locate(c, c.text(1), c.text(0)) }},
	"find_in_set":     {2, 2, bigintType, findInSet},
	"strcmp":          {2, 2, bigintType, func(c call) value.Value { return value.Int(int64(c.order(c.text(0), c.text(1)))) }},
}

func ofText(f func(string) string) func(call) value.Value {
	return func(c call) value.Value { return value.Text(f(c.text(0))) }
}

func (c call) order(a, b string) int { return c.collation.Compare(value.Text(a), value.Text(b)) }

// tooLong reports whether a result of so many bytes is more than the server would make.
func (c call) tooLong(size int) bool {
	if size > maxPacket {
		c.env.Fail(value.Errorf(1301, "Result of a function was larger than max_allowed_packet (%d)", maxPacket))
	}
	return size > maxPacket
}

func concat(c call) value.Value {
	result := ""
	for _, v := range c.args {
		s := v.Text()
		if c.tooLong(len(result) + len(s)) {
			return value.Null
		}
		result += s
	}
	return value.Text(result)
}

func concatWithSeparator(c call) value.Value {
	var parts []string
	size := 0
	for _, v := range c.args[1:] {
		if !v.IsNull() {
			parts, size = append(parts, v.Text()), size+len(v.Text())+len(c.text(0))
		}
	}
	if c.args[0].IsNull() || c.tooLong(size) {
		return value.Null
	}
	return value.Text(strings.Join(parts, c.text(0)))
}

func reverse(s string) string {
	runes := []rune(s)
	slices.Reverse(runes)
	return string(runes)
}

func toHex(c call) value.Value {
	if c.args[0].IsNumber() {
		return value.Text(fmt.Sprintf("%X", uint64(c.args[0].Int())))
	}
	if c.tooLong(2 * len(c.text(0))) {
		return value.Null
	}
	return value.Text(fmt.Sprintf("%X", c.text(0)))
}

func fromHex(c call) value.Value {
	s := c.text(0)
	decoded, err := hex.DecodeString("0"[:len(s)%2] + s)
	if err != nil {
		return value.Null
	}
	return value.Text(string(decoded))
}

func skipRunes(s string, n int) string { return s[len(value.FirstRunes(s, n)):] }

func right(c call) value.Value {
	s := c.text(0)
	return value.Text(skipRunes(s, utf8.RuneCountInString(s)-c.integer(1)))
}

func substring(c call) value.Value {
	s, start := c.text(0), c.integer(1)
	if start < 0 {
		start += utf8.RuneCountInString(s) + 1
	}
	if start <= 0 {
		return value.Text("")
	}
	if s = skipRunes(s, start-1); len(c.args) == 3 {
		s = value.FirstRunes(s, c.integer(2))
	}
	return value.Text(s)
}

func substringIndex(c call) value.Value {
	delimiter, count := c.text(1), c.integer(2)
	if delimiter == "" {
		return value.Text("")
	}
	parts := strings.Split(c.text(0), delimiter)
	if count < 0 {
		return value.Text(strings.Join(parts[max(len(parts)+count, 0):], delimiter))
	}
	return value.Text(strings.Join(parts[:min(count, len(parts))], delimiter))
}

func replace(c call) value.Value {
	s, from, to := c.text(0), c.text(1), c.text(2)
	switch {
	case from == "":
		return value.Text(s)
	case c.tooLong(len(s) + strings.Count(s, from)*(len(to)-len(from))):
		return value.Null
	}
	return value.Text(strings.ReplaceAll(s, from, to))
}

func repeat(c call) value.Value {
	count := min(max(c.integer(1), 0), maxPacket+1)
	if c.tooLong(count * len(c.text(0))) {
		return value.Null
	}
	return value.Text(strings.Repeat(c.text(0), count))
}

func pad(join func(s, padding string) string) func(call) value.Value {
	return func(c call) value.Value {
		s, length, filler := c.text(0), c.integer(1), c.text(2)
		switch missing := length - utf8.RuneCountInString(s); {
		case length < 0 || c.tooLong(length):
			return value.Null
		case missing <= 0 || filler == "":
			return value.Text(value.FirstRunes(s, length))
		default:
			return value.Text(join(s, value.FirstRunes(strings.Repeat(filler, missing/utf8.RuneCountInString(filler)+1), missing)))
		}
	}
}

func locate(c call, part, s string) value.Value {
	at := 1
	if len(c.args) == 3 {
		at = c.integer(2)
	}
	if at < 1 || at > utf8.RuneCountInString(s)+1 {
		return value.Int(0)
	}
	if s = skipRunes(s, at-1); !c.collation.Binary {
		s, part = strings.ToLower(s), strings.ToLower(part)
	}
	before, _, found := strings.Cut(s, part)
	if !found {
		return value.Int(0)
	}
	return value.Int(int64(at + utf8.RuneCountInString(before)))
}

func findInSet(c call) value.Value {
	if c.text(1) == "" {
		return value.Int(0)
	}
	return value.Int(int64(1 + slices.IndexFunc(strings.Split(c.text(1), ","), func(s string) bool { return c.order(s, c.text(0)) == 0 })))
}

// position is FIELD().
func position(c call) value.Value {
	matches := func(v value.Value) bool { return equal.test(c.env, c.collation, c.args[0], v).IsTrue() }
	return value.Int(int64(1 + slices.IndexFunc(c.args[1:], matches)))
}

// element is ELT().
func element(c call) value.Value {
	if i := int(c.args[0].Int()); 0 < i && i < len(c.args) && !c.args[i].IsNull() {
		return value.Text(c.text(i))
	}
	return value.Null
}

func (c *compiler) trim(n *ast.FuncCallExpr) operand {
	c.countArguments(n, 1, 3)
	side := ast.TrimBoth
	if direction, ok := n.Args[len(n.Args)-1].(*ast.TrimDirectionExpr); ok {
		side = direction.Direction
	}
	return function{returns: varcharType, apply: func(c call) value.Value {
		s, cut := c.text(0), " "
		if len(c.args) > 1 {
			cut = c.text(1)
		}
		for cut != "" && side != ast.TrimTrailing && strings.HasPrefix(s, cut) {
			s = s[len(cut):]
		}
		for cut != "" && side != ast.TrimLeading && strings.HasSuffix(s, cut) {
			s = s[:len(s)-len(cut)]
		}
		return value.Text(s)
	}}.of(c.operands(n.Args[:min(len(n.Args), 2)]), true)
}
