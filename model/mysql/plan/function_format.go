package plan

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// layouts has Go's layout for the specifiers of DATE_FORMAT that have one.
var layouts = map[byte]string{
	'Y': "2006", 'y': "06", 'm': "01", 'c': "1", 'M': "January", 'b': "Jan", 'd': "02", 'e': "2", 'j': "002", 'W': "Monday", 'a': "Mon",
	'H': "15", 'h': "03", 'I': "03", 'l': "3", 'i': "04", 's': "05", 'S': "05", 'p': "PM", 'T': "15:04:05", 'r': "03:04:05 PM",
}

// format is DATE_FORMAT.
func (c call) format(v value.Value, format string) value.Value {
	if v.IsNull() || format == "" || c.tooLong(6*len(format)) {
		return value.Null
	}
	var out []byte
	for i := 0; i < len(format); i++ {
		if format[i] != '%' || i+1 == len(format) {
			out = append(out, format[i])
			continue
		}
		i++
		out = append(out, c.specified(v.Time(), format[i])...)
	}
	return value.Text(string(out))
}

func (c call) specified(t time.Time, specifier byte) string {
	if layout, ok := layouts[specifier]; ok {
		return t.Format(layout)
	}
	switch year, week := t.ISOWeek(); specifier {
	case 'f':
		return fmt.Sprintf("%06d", t.Nanosecond()/1000)
	case 'k':
		return strconv.Itoa(t.Hour())
	case 'w':
		return strconv.Itoa(int(t.Weekday()))
	case 'x':
		return strconv.Itoa(year)
	case 'v':
		return fmt.Sprintf("%02d", week)
	case 'D', 'U', 'u', 'V', 'X':
		c.env.Fail(value.Mistakef("%%%c in a date's format is not supported", specifier))
	}
	return string([]byte{specifier})
}

// parseDate is STR_TO_DATE, for formats of numbers.
func parseDate(c call) value.Value {
	const specifiers, widths = "YmdHisf", "4222226"
	var parts [len(specifiers)]string
	s, format := c.text(0), strings.NewReplacer("%T", "%H:%i:%s", "%S", "%s", "%c", "%m", "%e", "%d", "%k", "%H", " ", "").Replace(c.text(1))
	for i := 0; i < len(format); i++ {
		if s = strings.TrimLeft(s, " "); format[i] != '%' || i+1 == len(format) {
			if s != "" && s[0] != format[i] {
				return c.wrongDate()
			}
			s = s[min(len(s), 1):]
			continue
		}
		i++
		part := strings.IndexByte(specifiers, format[i])
		if part < 0 {
			return c.env.Fail(value.Mistakef("%%%c in STR_TO_DATE is not supported", format[i]))
		}
		digits := min(len(s)-len(strings.TrimLeft(s, "0123456789")), int(widths[part]-'0'))
		if digits == 0 && s != "" {
			return c.wrongDate()
		}
		parts[part], s = s[:digits], s[digits:]
	}
	t := value.Text(fmt.Sprintf("%s-%s-%s %02s:%02s:%02s.%s", parts[0], parts[1], parts[2], parts[3], parts[4], parts[5], parts[6])).AsTime()
	switch {
	case t.IsNull():
		return c.wrongDate()
	case strings.Contains(format, "%f"):
		return t.RoundTime(6)
	case strings.Contains(format, "%H"):
		return t
	}
	return t.Date()
}

func (c call) wrongDate() value.Value {
	if c.env.Strict {
		c.env.Fail(value.Errorf(1411, "Incorrect datetime value: '%s' for function str_to_date", c.args[0]))
	}
	return value.Null
}
