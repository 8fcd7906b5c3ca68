package mq

import (
	"reflect"
	"regexp"
	"runtime"

	"github.com/apache/rocketmq-client-go/v2/primitive"
)

// mended is the first version of the client that is known to read the reply to a
// send-back, and to fall back on a plain send. Later ones sort after it as text.
const mended = "v2.1.3-0.20251226"

var versionInPath = regexp.MustCompile(`rocketmq-client-go/v2@(v[^/]+)/`)

// ChecksSendBack reports whether the client that the test is built with has that
// fix. A test binary lists no dependencies, but its source paths hold the version.
// A vendored client's do not, and it is taken for v2.1.2.
func ChecksSendBack() bool {
	function := runtime.FuncForPC(reflect.ValueOf(primitive.NewMessage).Pointer())
	file, _ := function.FileLine(function.Entry())
	found := versionInPath.FindStringSubmatch(file)
	return found != nil && found[1] >= mended
}
