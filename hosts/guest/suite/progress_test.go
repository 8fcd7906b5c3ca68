package suite

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestASlowTestSaysHowFarItIs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 70*time.Second)
		defer cancel()
		var runs atomic.Int64
		var out strings.Builder
		time.AfterFunc(40*time.Second, func() { runs.Store(12) })
		showProgress(ctx, &out, "ShopTest/racy", &runs)
		assert.Equal(t, "rmqsim: ShopTest/racy is at run 0 after 30s\nrmqsim: ShopTest/racy is at run 12 after 1m0s\n", out.String())
	})
}
