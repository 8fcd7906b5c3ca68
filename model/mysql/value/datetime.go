package value

import "time"

const (
	maxPrecision = 6
	microsPerDay = 24 * 60 * 60 * 1e6
)

// microsPerUnit gives the smallest step of a time with so many fractional digits.
var microsPerUnit = [maxPrecision + 1]int64{1e6, 1e5, 1e4, 1e3, 100, 10, 1}

// DateTime returns the instant t as a DATETIME(6). The server's time zone is UTC.
func DateTime(t time.Time) Value {
	return Value{kind: KindDateTime, n: t.UnixMicro(), scale: maxPrecision}
}

// Now returns NOW(precision) at that long after the Unix epoch.
func Now(sinceEpoch time.Duration, precision int) Value {
	micros := floorTo(sinceEpoch.Microseconds(), microsPerUnit[precision])
	return Value{kind: KindDateTime, n: micros, scale: uint8(precision)}
}

func floorTo(n, unit int64) int64 { return n - (n%unit+unit)%unit }

// Date drops the time of day.
func (v Value) Date() Value { return Value{kind: KindDate, n: floorTo(v.n, microsPerDay)} }

// Shift moves the time v to another zone. It leaves any other value as it is.
func (v Value) Shift(by time.Duration) Value {
	if by == 0 || !v.IsTime() {
		return v
	}
	return Value{kind: KindDateTime, n: v.n + by.Microseconds(), scale: v.scale}
}

// RoundTime returns the time v as a DATETIME with so many fractional digits.
func (v Value) RoundTime(precision int) Value {
	unit := microsPerUnit[precision]
	return Value{kind: KindDateTime, n: floorTo(v.n+unit/2, unit), scale: uint8(precision)}
}

// Interval is a unit of time: a number of months or else of microseconds.
type Interval struct{ Months, Micros int64 }

// AddInterval moves the time v by count units. Past the year 9999 it gives NULL.
func (v Value) AddInterval(count Value, unit Interval) Value {
	if unit.Micros == 1e6 && count.scale > 0 {
		v.scale = max(v.scale, min(count.scale, maxPrecision))
		count, unit.Micros = Int(count.Round(maxPrecision).n), 1
	} else if unit.Micros == 1 {
		v.scale = maxPrecision
	}
	const years = 10_000
	n := count.Int()
	if limit := years * 366 * microsPerDay / (unit.Micros + unit.Months*31*microsPerDay); n > limit || n < -limit {
		return Null
	}
	if unit.Micros%microsPerDay != 0 {
		v.kind = KindDateTime
	}
	v.n = addMonths(v.Time(), int(n*unit.Months)).UnixMicro() + n*unit.Micros
	if year := v.Time().Year(); year < 0 || year >= years {
		return Null
	}
	return v
}

// addMonths keeps the day of the month, or takes the last day of a shorter month.
func addMonths(t time.Time, months int) time.Time {
	if months == 0 {
		return t
	}
	moved := t.AddDate(0, months, 0)
	if moved.Day() != t.Day() {
		return moved.AddDate(0, 0, -moved.Day())
	}
	return moved
}

// UnixSeconds returns UNIX_TIMESTAMP of the time v.
func (v Value) UnixSeconds() Value {
	if v.scale == 0 {
		return Int(v.n / 1e6)
	}
	return Value{kind: KindDecimal, n: v.n / microsPerUnit[v.scale], scale: v.scale}
}

func (v Value) formatTime() string {
	if v.kind == KindDate {
		return v.Time().Format(time.DateOnly)
	}
	if v.scale == 0 {
		return v.Time().Format(time.DateTime)
	}
	const layout = time.DateTime + ".000000"
	return v.Time().Format(layout[:len(time.DateTime)+1+int(v.scale)])
}
