package store_test

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
	"github.com/rmqsim/rmqsim/model/rocketmq/store"
)

// The body and the properties are spelled as the commit log holds them, with = and ; for the two separators.
func TestARecordIsAsLongAsItsEncoding(t *testing.T) {
	m := newMachine(settings.V55, settings.AsyncFlush, 1<<30)
	name := m.world.History.Intern
	for encoded, r := range map[string]store.Record{
		"":                                      {Content: &store.Content{}},
		"body":                                  {Content: &store.Content{Body: "body"}},
		"0,9,10,100,":                           {Content: &store.Content{Settles: []int{0, 9, 10, 100}}},
		"KEYS=o-1;TAGS=paid;":                   {Content: &store.Content{Key: name("o-1"), Tag: "paid"}},
		"shop=north;":                           {Content: &store.Content{Properties: []app.Property{{Name: "shop", Value: "north"}}}},
		"UNIQ_KEY=7F00;CLUSTER=DefaultCluster;": {Content: &store.Content{ID: "7F00"}},
		"TRAN_MSG=true;PGROUP=orders;":          {Content: &store.Content{Producer: name("orders")}},
		"REAL_TOPIC=paid;REAL_QID=12;":          {Content: &store.Content{}, Target: store.QueueID{Topic: name("paid"), ID: 12}},
		"TRANSACTION_CHECK_TIMES=15;":           {Content: &store.Content{}, Checks: 15},
		"UNIQ_KEY=7F00;CLUSTER=DefaultCluster;RETRY_TOPIC=paid;ORIGIN_MESSAGE_ID=7F00;": {
			Content: &store.Content{ID: "7F00", Topic: name("paid")}, Reconsumes: 1,
		},
		"TAGS=first-delivery;": {Content: &store.Content{Tag: "first-delivery", Topic: name("paid")}},
	} {
		r.Queue = m.queue(0)
		assert.EqualValues(t, overhead+len(encoded), m.Append(r, history.Event{Kind: history.Stored}).Size, encoded)
	}
}

func TestARecordFitsUpToEachLimitAndNoFurther(t *testing.T) {
	withBody := func(n int) *store.Content { return &store.Content{Body: strings.Repeat("x", n)} }
	withTag := func(n int) *store.Content { return &store.Content{Tag: strings.Repeat("x", n)} }
	for limit, c := range map[string]struct {
		segment, most int
		content       func(int) *store.Content
	}{
		"maxMessageSize":             {1 << 30, 4 << 20, withBody},
		"the length of properties":   {1 << 30, math.MaxInt16 - len("TAGS=;"), withTag},
		"a segment, less its filler": {4096, 4096 - 8 - overhead, withBody},
	} {
		m := newMachine(settings.V55, settings.AsyncFlush, c.segment)
		assert.True(t, m.Fits(&store.Record{Content: c.content(c.most), Queue: m.queue(0)}), limit)
		assert.False(t, m.Fits(&store.Record{Content: c.content(c.most + 1), Queue: m.queue(0)}), limit)
	}
}
