package guest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rmqsim/rmqsim/model/app"
)

// Properties of a message, which every client names alike.
const (
	keysProperty       = "KEYS"
	tagsProperty       = "TAGS"
	delayProperty      = "DELAY"
	uniqueKeyProperty  = "UNIQ_KEY"
	checkTimesProperty = "TRANSACTION_CHECK_TIMES"
)

// Outgoing converts a client's message, and uses up its properties. The simulation follows it by a
// single key: the one that the test has chosen for it, if any, or else that of the request being handled,
// unless the message has others. Its real keys, even if there are none, then travel as a property.
func Outgoing(topic, body string, properties map[string]string, handling, chosen string) *app.Message {
	out, own := &app.Message{Topic: topic, Key: handling, Tag: properties[tagsProperty], Body: body}, properties[keysProperty]
	if keys := strings.Fields(own); chosen != "" {
		out.Key = chosen
	} else if len(keys) > 0 && !slices.Contains(keys, handling) {
		out.Key = keys[0]
	}
	if properties[keysProperty] = own; own == out.Key {
		delete(properties, keysProperty)
	}
	out.DelayLevel, _ = strconv.Atoi(properties[delayProperty])
	out.DelayLevel = max(out.DelayLevel, 0)
	delete(properties, tagsProperty)
	delete(properties, delayProperty)
	out.Properties = slices.Grow(out.Properties, len(properties))
	for name, value := range properties {
		out.Properties = append(out.Properties, app.Property{Name: name, Value: value})
	}
	slices.SortFunc(out.Properties, byName)
	return out
}

func byName(a, b app.Property) int { return strings.Compare(a.Name, b.Name) }

// Properties is those that a client sees on a message that it is handed.
func Properties(m *app.Message) map[string]string {
	properties := map[string]string{}
	for _, p := range SortedProperties(m) {
		properties[p.Name] = p.Value
	}
	return properties
}

// SortedProperties is the same in the order of their names.
func SortedProperties(m *app.Message) []app.Property {
	all := make([]app.Property, 0, len(m.Properties)+4)
	if m.CheckTimes > 0 {
		all = append(all, app.Property{Name: checkTimesProperty, Value: strconv.Itoa(m.CheckTimes)})
	}
	all = append(append(all, m.Properties...),
		app.Property{Name: keysProperty, Value: m.Key}, app.Property{Name: tagsProperty, Value: m.Tag}, app.Property{Name: uniqueKeyProperty, Value: m.TransactionID})
	slices.SortStableFunc(all, byName)
	all = slices.CompactFunc(all, func(a, b app.Property) bool { return a.Name == b.Name }) // the first wins
	return slices.DeleteFunc(all, func(p app.Property) bool { return p.Value == "" })
}

// OffsetID is the id that the broker gives a stored copy.
func OffsetID(m *app.Message) string { return fmt.Sprintf("7F00000100002A9F%016X", m.LogOffset) }
