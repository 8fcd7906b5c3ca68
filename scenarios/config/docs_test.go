package config

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
)

func manual(t *testing.T) string {
	page, err := os.ReadFile("../../docs/reference/configuration.md")
	require.NoError(t, err)
	return strings.ReplaceAll(string(page), "\r\n", "\n")
}

// addRows adds the first four cells of the row that each key of S should have.
func addRows[S Settings](rows map[string]bool, profiles [2]settings.Profile, defaults [2]S) {
	for _, key := range Keys[S]() {
		row := "| `" + key + "` |"
		for i, profile := range profiles {
			if lacking(profile, key) != "" {
				row += " - |"
			} else {
				row += " " + Get(&defaults[i], key) + " |"
			}
		}
		if s, ranged := spans[key]; ranged {
			row += fmt.Sprintf(" %d to %d", s.least, s.most)
		}
		rows[row+" |"] = true
	}
}

func TestTheManualHasEveryKeyWithItsDefaultsAndRange(t *testing.T) {
	profile := settings.NewProfile
	versions := [2]settings.Profile{profile(settings.V49, settings.Java), profile(settings.V55, settings.Java)}
	clients := [2]settings.Profile{profile(settings.V55, settings.Java), profile(settings.V55, settings.Go)}
	want := map[string]bool{}
	addRows(want, versions, [2]settings.Broker{settings.DefaultBroker(settings.V49), settings.DefaultBroker(settings.V55)})
	addRows(want, clients, [2]settings.Producer{settings.DefaultProducer(settings.Java), settings.DefaultProducer(settings.Go)})
	addRows(want, clients, [2]settings.Consumer{settings.DefaultConsumer(settings.Java), settings.DefaultConsumer(settings.Go)})

	got := map[string]bool{}
	for _, row := range regexp.MustCompile("(?m)^\\| `\\w+` \\|([^|\n]*\\|){3}").FindAllString(manual(t), -1) {
		got[row] = true
	}
	assert.Equal(t, want, got)
}

func TestTheManualNamesTheKeysThatAreNotModelledAndThoseOfSpring(t *testing.T) {
	page := manual(t)
	_, section, _ := strings.Cut(page, "### Real keys that matter")
	for _, key := range unmodelledKeys {
		assert.Contains(t, section, "`"+key.name+"`")
	}
	for _, k := range springSettings {
		assert.Contains(t, page, fmt.Sprintf("| `%s` | `%s` |", k.key, k.producer))
	}
	for _, k := range streamKeys {
		assert.Contains(t, page, "`"+string(k.role)+"."+k.path+"`")
	}
}

func TestTheManualsExampleIsWhatIsPrinted(t *testing.T) {
	blocks := regexp.MustCompile("(?s)```properties\n(.*?)```.*?```text\n(.*?)```").FindStringSubmatch(manual(t))
	require.NotNil(t, blocks)
	report, err := Examine("broker.conf", []byte(blocks[1]), "4.9", nil)
	require.NoError(t, err)
	_, rest, _ := strings.Cut(report.String(), "What follows")
	assert.Equal(t, "What follows"+rest, blocks[2])
}

func TestEveryKeyThatBearsOnTheVerdictIsReal(t *testing.T) {
	for name := range bearingKeys(settings.V55) {
		assert.True(t, anyBrokerHas(name), name)
	}
}
