package broker_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/model/rocketmq/broker"
	"github.com/rmqsim/rmqsim/model/rocketmq/remoting"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
)

func (b *bench) members() ([]broker.ClientID, error) {
	return call(b, b.link, func(c *broker.Channel, reply remoting.Reply[[]broker.ClientID]) { c.Members(b.name("cg"), reply) })
}

func TestAGroupListsItsMembersInOrderAndTellsThemOfEachChange(t *testing.T) {
	b := newBench(t, settings.V55)
	first, second := b.newPeer(), b.newPeer()
	assertMembers := func(want ...broker.ClientID) {
		t.Helper()
		members, err := b.members()
		assert.Equal(t, want, members)
		assert.Equal(t, want == nil, errors.Is(err, broker.ErrSystem))
	}
	audit := b.subscription("t")
	audit.Group = b.name("audit")
	b.subscribe(audit)
	assertMembers()

	second.subscribe(b.subscription("t"))
	first.subscribe(b.subscription("t"))
	first.subscribe(b.subscription("t"))
	assertMembers(first.id, second.id)
	assert.Equal(t, []int{1, 2}, []int{first.notices, second.notices})

	first.process.Kill()
	assertMembers(second.id)
	assert.Equal(t, 3, second.notices)

	second.process.Kill()
	assertMembers()
	assert.Equal(t, 1, b.notices, "another group hears nothing")
}

func TestTheNewestTagsOfAGroupWin(t *testing.T) {
	for newer, want := range map[time.Duration]string{-ms: "a", 0: "a", ms: "b"} {
		b := newBench(t, settings.V55)
		mine, theirs := b.subscription("t", "a"), b.subscription("t", "b")
		theirs.Version += newer
		b.subscribe(mine)
		b.newPeer().subscribe(theirs)
		b.publish("a", "b")
		keys, _ := b.pull(b.pulling(0))
		assert.Equal(t, []string{want}, keys, newer)
	}
}

func TestAGroupHasOnlyTheTopicsOfItsLastHeartbeat(t *testing.T) {
	b := newBench(t, settings.V55)
	b.publish("a")
	_, err := b.tryPull(b.pulling(0))
	require.ErrorIs(t, err, broker.ErrNoSubscription)

	b.subscribe(b.subscription("u"), b.subscription("t"))
	_, err = b.tryPull(b.pulling(0))
	require.NoError(t, err)

	notices := b.notices
	b.subscribe(b.subscription("u"))
	_, err = b.tryPull(b.pulling(0))
	require.ErrorIs(t, err, broker.ErrNoSubscription)
	assert.Equal(t, notices+1, b.notices)
}
