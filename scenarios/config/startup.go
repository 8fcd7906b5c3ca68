package config

import (
	"regexp"
	"strings"
)

// delayLevels is what ScheduleMessageService.parseDelayLevel accepts.
var delayLevels = regexp.MustCompile(`^[+-]?\d+[smhd]( [+-]?\d+[smhd])*$`)

// checkStartup returns an error if the broker would exit instead of starting.
func (f *brokerFile) checkStartup() error {
	refuse := func(key, why string) error {
		return errorAt(f.name, f.last[key].line, "RocketMQ %s would not start: %s", f.profile.Version, why)
	}
	levels, _ := f.lookUp("messageDelayLevel")
	id, err := parseJavaNumber(f.last["brokerId"].value, 64)
	controlled := f.is("enableControllerMode", "true")
	switch {
	case !f.hasGoodAddresses():
		return refuse("namesrvAddr", "namesrvAddr must be host:port, or several joined by semicolons, "+
			"with no blank, comment or ${...} after it")
	case f.is("brokerRole", "SLAVE") && !controlled && (err != nil || id <= 0):
		return refuse("brokerRole", "a SLAVE needs a brokerId above 0")
	case controlled && f.is("enableDLegerCommitLog", "true"):
		return refuse("enableControllerMode", "enableControllerMode and enableDLegerCommitLog exclude each other")
	case !delayLevels.MatchString(levels):
		return refuse("messageDelayLevel", "messageDelayLevel must be whole numbers with s, m, h or d, "+
			"one space apart, with no quotes and no comment")
	}
	return nil
}

func (f *brokerFile) hasGoodAddresses() bool {
	e, set := f.last["namesrvAddr"]
	list := e.value
	if f.profile.TrimsConfigText {
		list = javaTrim(list)
	}
	if list == "" {
		return !set || f.profile.TrimsConfigText
	}
	if list = strings.TrimRight(list, ";"); list == "" {
		return true
	}
	for address := range strings.SplitSeq(list, ";") {
		colon := strings.LastIndexByte(address, ':')
		if port, err := parseJavaNumber(address[colon+1:], 32); colon < 0 || err != nil || port < 0 || port > 65535 {
			return false
		}
	}
	return true
}
