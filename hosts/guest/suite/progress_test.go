package suite

import (
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/search"
)

func TestASlowTestSaysHowFarItIs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var runs atomic.Int64
		var out strings.Builder
		time.AfterFunc(40*time.Second, func() { runs.Store(12) })
		stop := showProgress(&out, "ShopTest/racy", search.Seeds{Count: 50, Depth: 1}, &runs)
		time.Sleep(70 * time.Second)
		stop()
		time.Sleep(time.Minute)
		const ahead = "; it has 50 seeds, and thousands of further runs for depth 1\n"
		assert.Equal(t, "rmqsim: ShopTest/racy is at run 0 after 30s"+ahead+"rmqsim: ShopTest/racy is at run 12 after 1m0s"+ahead, out.String())
	})
}
