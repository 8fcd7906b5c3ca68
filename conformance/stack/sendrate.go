package stack

import (
	"io"
	"os"
)

// PrintSendRates starts servers with default settings and the optimizing compiler, and prints a line for
// each round of SendRate: plain, then transactional sends a second. The first rounds warm the JVMs up.
func (in Installation) PrintSendRates(home string, out io.Writer) error {
	const topic, threads, rounds, millis = "send-rate", "8", "10", "3000"
	if _, err := in.StartNameServer(home); err != nil {
		return err
	}
	if _, err := in.StartBroker(Broker{Home: home, Log: func(string) {}}); err != nil {
		return err
	}
	if err := CreateTopic(topic, 4); err != nil {
		return err
	}
	cmd := in.Java(home, nil, "SendRate", topic, threads, rounds, millis)
	cmd.Stdout, cmd.Stderr = out, os.Stderr
	return cmd.Run()
}
