package redis_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"
	"pgregory.net/rapid"

	"github.com/rmqsim/rmqsim/model/redis"
)

func TestAScriptPastALimitIsRefused(t *testing.T) {
	for source, why := range map[string]string{
		"local s = 'x' while true do s = s..s end":                            "512 MiB",
		"local s = 'x' while true do s = table.concat({s, s, s}) end":         "512 MiB",
		"return string.find(string.rep('a', 200), 'a*a*a*a*a*a*a*a*b')":       "backtrack",
		"pcall(string.gsub, ('a'):rep(200), '(.-)%1.-.-.-.-.-b', '')":         "backtrack",
		"local t = {} for i = 1, 60 do t = {t, t} end return t":               "a million values",
		"local t = {} for i = 1, 60 do t = {t, t} end return cjson.encode(t)": "a million values",
		"return ('a'):match(('a?'):rep(6000))":                                "10,000 bytes",
		"while true do redis.pcall('rpush', 'l', ('x'):rep(640)) end":         "2 million members",
		"local t = {} t[6e7] = 1":                                             "256 MiB of tables",
		"local t, u = {}, {} t[1], u[6e7] = 1, 1":                             "256 MiB of tables",
		"return {[6e7] = 1}":                                                  "256 MiB of tables",
		"rawset({}, 6e7, 1)":                                                  "256 MiB of tables",
		"table.insert({}, 6e7, 1)":                                            "256 MiB of tables",
		"setmetatable({}, {__newindex = {}})[6e7] = 1":                        "256 MiB of tables",
		"pcall(loadstring('local t = {} t[6e7] = 1'))":                        "256 MiB of tables",
		"local t = {} while true do t = {t} end":                              "256 MiB of tables",
		"cjson.decode('['..('{},'):rep(3e6)..'1]')":                           "256 MiB of tables",
		"load(function() end)":                                                "has no load",
	} {
		c := newClient()
		_, err := c.Do(0, command("EVAL {"+source+"} 0"))
		var unsupported redis.Unsupported
		require.ErrorAs(t, err, &unsupported, source)
		assert.Contains(t, unsupported, why, source)
		assert.Equal(t, "ab", c.do("EVAL {return ('a'..'b'):match('.*')} 0"), "the next script starts afresh")
	}
}

func TestLimitsLeaveOrdinaryScriptsAlone(t *testing.T) {
	for source, want := range map[string]string{
		"local function f() return 'a', 'b' end return f()..1 ..f()":                                             "a1a",
		"return 'a'..setmetatable({}, {__concat = function(a) return a..'!' end})":                               "a!",
		"return {(('x'):rep(50000)..'=1;'):match('^(%w-)=(%d+);$') and 'found'}":                                 "found",
		"return {('f(a(b)) 好=好'):match('(%b()) (.+)=%2$')}":                                                      "(a(b)) 好",
		"return (('a'):rep(200)):find('a*a*a*a*a*a*a*a*b', 1, true)":                                             "nil",
		"local s = '' for w in ('a,b'):gmatch('[^,]+') do s = s..w:gsub('.', '%0%0') end return s":               "aabb",
		"local t = {} for i = 1, 1e5 do t[i] = i end t[1e5], t[1e12] = nil, 7 return {#t, t[1e12]}":              "99999 7",
		"local t = setmetatable({}, {__newindex = function(t, k, v) rawset(t, k, v + 1) end}) t[1] = 1 return t": "2",
		"return {[1] = 'a', [2] = {unpack({'b', 'c'})}}":                                                         "a b c",
		"return {loadstring('return 1 + 1')(), (loadstring('+')) == nil}":                                        "2 1",
		"return {('%5.2f%% %s'):format(1, '好'), pcall(string.format, '%999999d', 1) == false}":                   "1.00% 好 1",
	} {
		assert.Equal(t, want, newClient().do("EVAL {"+source+"} 0"), source)
	}
}

func TestCountingStepsChangesNoMatch(t *testing.T) {
	c, bare := newClient(), lua.NewState()
	defer bare.Close()
	rapid.Check(t, func(t *rapid.T) {
		pattern := rapid.StringMatching(`([ab.()^$*+?\[\]%-]|%1|%bab|\(a*\)){0,6}`).Draw(t, "pattern")
		subject := rapid.StringMatching(`[ab]{0,6}`).Draw(t, "subject")
		source := fmt.Sprintf("local ok, at = pcall(string.find, %q, %q) return ok and tostring(at) or 'error'", subject, pattern)
		require.NoError(t, bare.DoString(source))
		assert.Equal(t, bare.ToString(-1), c.do("EVAL {"+source+"} 0"))
		bare.SetTop(0)
	})
}
