package stack

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/magiconair/properties"
)

// The ports of the first server of each kind.
const (
	NameServerPort = 9801
	ControllerPort = 9878
	BrokerPort     = 10911
)

const bootLimit = 3 * time.Minute

// Server says where and how to start one. Starting it again with the same Home recovers what it had stored.
type Server struct {
	Network  Network
	Home     string
	Port     int
	Settings map[string]string // keys of its file; those that place and size it are overridden
	JVM      []string
	Log      func(line string)
}

// Process is a running server.
type Process struct {
	*os.Process
	Gone chan struct{} // closed when it has ended, and its log has been read
}

// StartNameServer returns when the NameServer is serving.
func (in Installation) StartNameServer(s *Server) (*Process, error) {
	return in.start(s, "org.apache.rocketmq.namesrv.NamesrvStartup", map[string]string{"listenPort": strconv.Itoa(s.Port)})
}

// StartController starts a controller that is a Raft group by itself. It elects itself a moment later.
func (in Installation) StartController(s *Server) (*Process, error) {
	return in.start(s, "org.apache.rocketmq.controller.ControllerStartup", map[string]string{
		"controllerDLegerGroup": "alone", "controllerDLegerSelfId": "n0", "controllerDLegerPeers": "n0-" + Address(s.Port),
		"controllerStorePath": filepath.Join(s.Home, "store"), "mappedFileSize": strconv.Itoa(16 << 20),
	})
}

// Broker is a Server with a place in a cluster.
type Broker struct {
	Server
	Group       string
	ID          int
	NameServers string
	Topics      map[string]int // with the queues of each; a broker that has none is given these
}

// Ports is those for clients, for slaves, and for the requests that take the so-called VIP channel.
func (b *Broker) Ports() []int { return []int{b.Port, b.Port + 1, b.Port - 2} }

func (b *Broker) store() string { return filepath.Join(b.Home, "store") }

// CommitLog is the path of the first commit log segment.
func (b *Broker) CommitLog() string {
	return filepath.Join(b.store(), "commitlog", "00000000000000000000")
}

// LoseDisk removes all that a broker which is down has stored.
func (b *Broker) LoseDisk() error { return os.RemoveAll(b.Home) }

// placement keeps the broker on loopback and small. None of it bears on transactions or delivery.
func (b *Broker) placement() map[string]string {
	return map[string]string{
		"brokerName": b.Group, "brokerId": strconv.Itoa(b.ID), "brokerClusterName": "DefaultCluster", "listenPort": strconv.Itoa(b.Port),
		"namesrvAddr": b.NameServers, "controllerAddr": Address(ControllerPort), "brokerIP1": "127.0.0.1", "brokerIP2": "127.0.0.1",
		"fetchNamesrvAddrByAddressServer": "false",
		"storePathRootDir":                b.store(),
		"storePathCommitLog":              filepath.Dir(b.CommitLog()),
		"mappedFileSizeCommitLog":         strconv.Itoa(256 << 20),
		"maxHashSlotNum":                  "50000", "maxIndexNum": "2000000",
	}
}

// StartBroker returns when the broker is serving. One of 5.5 may register only 10 s later.
func (in Installation) StartBroker(b *Broker) (*Process, error) {
	if err := b.provideTopics(); err != nil {
		return nil, err
	}
	process, err := in.start(&b.Server, "org.apache.rocketmq.broker.BrokerStartup", b.placement())
	if err == nil {
		// The TransactionalOpBatchService of 5.5 spins whenever no op was written for one interval,
		// and would starve the runs beside this one.
		lowerPriority(process.Pid, "TransactionalOp")
	}
	return process, err
}

// provideTopics writes the file that mqadmin updateTopic would have the broker write.
func (b *Broker) provideTopics() error {
	path := filepath.Join(b.store(), "config", "topics.json")
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	type topic struct {
		Name  string `json:"topicName"`
		Read  int    `json:"readQueueNums"`
		Write int    `json:"writeQueueNums"`
	}
	table := map[string]topic{warmUpTopic: {warmUpTopic, 1, 1}}
	for name, queues := range b.Topics {
		table[name] = topic{name, queues, queues}
	}
	text, err := json.Marshal(map[string]map[string]topic{"topicConfigTable": table})
	return errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, text, 0o600))
}

func (in Installation) start(s *Server, class string, placement map[string]string) (*Process, error) {
	settings := map[string]string{}
	maps.Copy(settings, s.Settings)
	maps.Copy(settings, placement)
	var text strings.Builder
	_, err := properties.LoadMap(settings).Write(&text, properties.ISO_8859_1)
	conf := filepath.Join(s.Home, "server.conf")
	if err = errors.Join(err, os.MkdirAll(s.Home, 0o700), os.WriteFile(conf, []byte(text.String()), 0o600)); err != nil {
		return nil, err
	}
	return s.boot(in.Java(s.Home, Address(NameServerPort), s.JVM, class, "-c", conf))
}

// boot starts a server and waits for the line with which all kinds announce success.
func (s *Server) boot(cmd *exec.Cmd) (*Process, error) {
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	cmd.Stderr = cmd.Stdout
	if err := s.Network.Start(cmd); err != nil {
		return nil, err
	}
	giveUp := time.AfterFunc(bootLimit, func() { _ = cmd.Process.Kill() })
	defer giveUp.Stop()
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, 16<<20)
	var said []string
	for lines.Scan() {
		s.Log(lines.Text())
		if strings.Contains(lines.Text(), "boot success") {
			process := &Process{cmd.Process, make(chan struct{})}
			go s.follow(lines, cmd, process.Gone)
			return process, nil
		}
		said = append(said, lines.Text())
	}
	const shown = 40
	return nil, fmt.Errorf("the server did not start: %w\n%s", cmd.Wait(), strings.Join(said[max(len(said)-shown, 0):], "\n"))
}

func (s *Server) follow(lines *bufio.Scanner, cmd *exec.Cmd, gone chan<- struct{}) {
	for lines.Scan() {
		s.Log(lines.Text())
	}
	_ = cmd.Wait()
	close(gone)
}
