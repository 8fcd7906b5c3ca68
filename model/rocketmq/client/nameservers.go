package client

import (
	"errors"

	"github.com/rmqsim/rmqsim/model/rocketmq/namesrv"
	"github.com/rmqsim/rmqsim/model/rocketmq/remoting"
)

// nameServers is those that a client may ask. Java stays with one until that connection
// fails, and believes it, however little it knows.
type nameServers struct {
	links  []*remoting.Link[*namesrv.Channel]
	chosen int
	caller remoting.Caller[*namesrv.Channel, [][]namesrv.Share]
}

func (c *Client) linkNameServers() {
	n := &c.nameServers
	for _, address := range c.NameServers {
		link := remoting.NewLink(c.node, address, &c.Profile.ClientTraits)
		link.ReadTimeout = c.Profile.ReadTimeout
		n.links = append(n.links, link)
	}
	n.chosen = c.anyOf(len(n.links))
}

// anyOf draws one of n.
func (c *Client) anyOf(n int) int {
	if n == 1 {
		return 0
	}
	return c.node.Host.Rand.Below(n)
}

// lookup finds the routes of some topics.
type lookup = remoting.Request[*namesrv.Channel, [][]namesrv.Share]

// lookUp makes a request of one NameServer, and perhaps of others if that fails.
func (c *Client) lookUp(request lookup, done func([][]namesrv.Share, error)) {
	c.lookUpAmong(len(c.nameServers.links), request, done)
}

func (c *Client) lookUpAmong(left int, request lookup, done func([][]namesrv.Share, error)) {
	n, profile := &c.nameServers, c.Profile
	if profile.RotatesNameServers || !n.links[n.chosen].Connected() {
		n.chosen = (n.chosen + 1) % len(n.links)
	}
	if left == 1 {
		n.caller.Ask(n.links[n.chosen], callTimeout, request, done)
		return
	}
	n.caller.Ask(n.links[n.chosen], callTimeout, request, func(result [][]namesrv.Share, err error) {
		if err != nil && (profile.RotatesNameServers || profile.TriesNextNameServer && errors.Is(err, remoting.ErrRefused)) {
			c.lookUpAmong(left-1, request, done)
		} else {
			done(result, err)
		}
	})
}
