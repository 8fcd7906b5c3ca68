package stack

import (
	"bufio"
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

// The servers' addresses inside the private network namespace.
const (
	NameServerAddress = "127.0.0.1:9876"
	BrokerAddress     = "127.0.0.1:10911"
)

const (
	brokerPort = 10911
	bootLimit  = 3 * time.Minute
)

// Server is a running NameServer or broker.
type Server struct {
	cmd  *exec.Cmd
	gone chan struct{}
}

// Kill sends SIGKILL and waits until the process is gone.
func (s *Server) Kill() {
	_ = s.cmd.Process.Kill()
	<-s.gone
}

// StartNameServer returns when the NameServer is serving.
func (in Installation) StartNameServer(home string) (*Server, error) {
	return boot(in.Java(home, QuickStart, "org.apache.rocketmq.namesrv.NamesrvStartup"), func(string) {})
}

// Broker says how to start a broker. Starting it again with the same Home recovers its store.
type Broker struct {
	Home     string
	Settings map[string]string // broker.conf keys; those that place and size the broker are overridden
	JVM      []string
	Log      func(line string) // gets the transaction log and every error
}

// CommitLog is the path of the first commit log segment.
func (b Broker) CommitLog() string {
	return filepath.Join(b.Home, "store", "commitlog", "00000000000000000000")
}

// placement keeps the broker on loopback and small. None of it bears on transactions or delivery.
func (b Broker) placement() map[string]string {
	return map[string]string{
		"brokerName": "broker-a", "brokerClusterName": "DefaultCluster", "listenPort": strconv.Itoa(brokerPort),
		"namesrvAddr": NameServerAddress, "brokerIP1": "127.0.0.1", "brokerIP2": "127.0.0.1",
		"fetchNamesrvAddrByAddressServer": "false",
		"storePathRootDir":                filepath.Join(b.Home, "store"),
		"storePathCommitLog":              filepath.Dir(b.CommitLog()),
		"mappedFileSizeCommitLog":         strconv.Itoa(256 << 20),
		"maxHashSlotNum":                  "50000", "maxIndexNum": "2000000",
		"timerWheelEnable": "false",
	}
}

// StartBroker returns when the broker is serving and registered.
func (in Installation) StartBroker(b Broker) (*Server, error) {
	settings := map[string]string{}
	maps.Copy(settings, b.Settings)
	maps.Copy(settings, b.placement())
	var text strings.Builder
	if _, err := properties.LoadMap(settings).Write(&text, properties.ISO_8859_1); err != nil {
		return nil, err
	}
	conf := filepath.Join(b.Home, "broker.conf")
	if err := os.WriteFile(conf, []byte(text.String()), 0o600); err != nil {
		return nil, err
	}
	server, err := boot(in.Java(b.Home, b.JVM, "org.apache.rocketmq.broker.BrokerStartup", "-c", conf), b.Log)
	if err == nil {
		// The TransactionalOpBatchService of 5.5 spins whenever no op was written for one interval,
		// and would starve the runs beside this one.
		lowerPriority(server.cmd.Process.Pid, "TransactionalOp")
	}
	return server, err
}

// boot starts a server and waits for the line with which both kinds announce success.
func boot(cmd *exec.Cmd, log func(string)) (*Server, error) {
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	server := &Server{cmd: cmd, gone: make(chan struct{})}
	giveUp := time.AfterFunc(bootLimit, func() { _ = cmd.Process.Kill() })
	defer giveUp.Stop()
	var said []string
	for lines := bufio.NewScanner(output); lines.Scan(); {
		log(lines.Text())
		if strings.Contains(lines.Text(), "boot success") {
			go server.follow(lines, log)
			return server, nil
		}
		said = append(said, lines.Text())
	}
	return nil, fmt.Errorf("the server did not start: %w\n%s", cmd.Wait(), strings.Join(said, "\n"))
}

func (s *Server) follow(lines *bufio.Scanner, log func(string)) {
	for lines.Scan() {
		log(lines.Text())
	}
	_ = s.cmd.Wait()
	close(s.gone)
}
