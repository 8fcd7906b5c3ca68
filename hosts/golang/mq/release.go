package mq

import (
	"reflect"
	"regexp"
	"runtime"

	"github.com/apache/rocketmq-client-go/v2/primitive"
)

// mended is the first version of the client that is known to read the reply to a
// send-back, to fall back on a plain send, and to honour WithSendMsgTimeout. Later
// ones sort after it as text.
const mended = "v2.1.3-0.20251226"

var versionInPath = regexp.MustCompile(`rocketmq-client-go/v2@(v[^/]+)/`)

// ChecksSendBack reports whether the client that the test is built with reads that reply.
func ChecksSendBack() bool { return isFixed() }

// HonoursSendTimeout reports whether it honours WithSendMsgTimeout.
func HonoursSendTimeout() bool { return isFixed() }

// isFixed finds the version. A test binary lists no dependencies, but its source
// paths hold it. A vendored client's do not, and it is taken for v2.1.2.
func isFixed() bool {
	function := runtime.FuncForPC(reflect.ValueOf(primitive.NewMessage).Pointer())
	file, _ := function.FileLine(function.Entry())
	found := versionInPath.FindStringSubmatch(file)
	return found != nil && found[1] >= mended
}
