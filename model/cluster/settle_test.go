package cluster_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/internal/shop"
)

func TestWorkThatNeverEndsIsUnsettled(t *testing.T) {
	r := shop.Shop{Consume: "sleep(\"3h\")\nreturn ACK", Set: []string{"settle=10m"}}.Run(t)
	assert.Equal(t, []string{"unconsumed messages"}, r.Texts(history.Unsettled, shop.Text))
}
