package config

import (
	"errors"

	"github.com/rmqsim/rmqsim/model/settings"
)

// BrokerConf is what a broker makes of a broker.conf.
type BrokerConf struct {
	Broker     settings.Broker
	Findings   []Finding
	Unmodelled []Unmodelled
}

// ReadBrokerConf reads data as that version of the broker does. name is for messages.
func ReadBrokerConf(name string, data []byte, version settings.Version) (*BrokerConf, error) {
	return nil, errors.New("reading broker.conf is not written yet")
}
