package plan

import (
	"regexp"
	"strings"
	"time"

	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// namedZones have had no daylight saving time since 1991.
var namedZones = map[string]time.Duration{
	"SYSTEM": 0, "UTC": 0, "GMT": 0, "ETC/UTC": 0,
	"ASIA/SHANGHAI": 8 * time.Hour, "PRC": 8 * time.Hour, "ASIA/HONG_KONG": 8 * time.Hour, "ASIA/TAIPEI": 8 * time.Hour,
	"ASIA/SINGAPORE": 8 * time.Hour, "ASIA/TOKYO": 9 * time.Hour, "ASIA/SEOUL": 9 * time.Hour, "ASIA/KOLKATA": 330 * time.Minute,
}

var zoneOffset = regexp.MustCompile(`^([+-])(\d\d?):([0-5]?\d)$`)

func parseZone(name string) (time.Duration, error) {
	if zone, known := namedZones[strings.ToUpper(name)]; known {
		return zone, nil
	}
	if parts := zoneOffset.FindStringSubmatch(name); parts != nil {
		if zone, _ := time.ParseDuration(parts[1] + parts[2] + "h" + parts[3] + "m"); -14*time.Hour < zone && zone <= 14*time.Hour {
			return zone, nil
		}
	} else if !strings.ContainsAny(name, "+-:") && name != "" {
		return 0, value.Mistakef("the time zone '%s' is not supported: give its offset, as in '+08:00'", name)
	}
	return 0, value.Errorf(1298, "Unknown or incorrect time zone: '%s'", name)
}

func timeZone() variable {
	name := remembered("time_zone", value.Text("SYSTEM"), func(value.Value) bool { return true })
	return variable{get: name.get, set: func(s *Settings, v value.Value) (err error) {
		if s.Zone, err = parseZone(v.Text()); err != nil {
			return err
		}
		return name.set(s, v)
	}}
}

// now is NOW(precision) in the session's zone.
func (env *Env) now(precision int) value.Value {
	return value.Now(env.Now+env.Settings.Zone, precision)
}

// ToStored takes a value from the session's zone to that in which a column of the type keeps it.
func (env *Env) ToStored(t *value.Type, v value.Value) value.Value {
	zone := env.Settings.Zone
	if zone == 0 || t.Kind != value.KindDateTime {
		return v
	}
	switch local := v.AsTimeIn(zone); {
	case local.IsNull():
		return v
	case t.InUTC:
		return local.Shift(-zone)
	default:
		return local
	}
}

// cell reads a column of the row in that slot, as the session sees it.
func (t *Table) cell(slot, column int) Expr {
	stored := cell(slot, column)
	if !t.Columns[column].Type.InUTC {
		return stored
	}
	return func(env *Env) value.Value { return stored(env).Shift(env.Settings.Zone) }
}
