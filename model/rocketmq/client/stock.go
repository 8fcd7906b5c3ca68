package client

import (
	"github.com/rmqsim/rmqsim/internal/reuse"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/rocketmq/broker"
	"github.com/rmqsim/rmqsim/model/rocketmq/store"
)

// What clients take from the run's stock.
var (
	clientKind       = reuse.NewKind[Client]()
	producerKind     = reuse.NewKind[Producer]()
	consumerKind     = reuse.NewKind[Consumer]()
	routeKind        = reuse.NewKind[route]()
	messageQueueKind = reuse.NewKind[messageQueue]()
	processQueueKind = reuse.NewKind[processQueue]()
	contentKind      = reuse.NewKind[store.Content]()
	requestKind      = reuse.NewKind[broker.SendRequest]()
	endKind          = reuse.NewKind[broker.EndRequest]()
	deliveryKind     = reuse.NewKind[delivery]()
	messageKind      = reuse.NewKind[app.Message]()
)

func (c *Client) stock() *reuse.Stock { return c.node.World.Stock }
