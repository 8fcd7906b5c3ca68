package scenarios

import (
	"slices"
	"strconv"
	"time"

	"github.com/rmqsim/rmqsim/hosts/script"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/scenarios/document"
)

// Defaults and limits of a workload.
const (
	defaultRequests = 20
	defaultEvery    = 200 * time.Millisecond
	maxRequests     = 1_000_000
	maxKeyLength    = 255
)

func (l *loader) readWorkload() {
	entries := l.root.Get("workload").Items()
	if len(entries) == 0 {
		services := l.root.Get("services")
		entries = append(entries, &document.Node{Key: "workload", File: services.File, Line: services.Line})
	}
	l.requested = map[string]bool{}
	var numbered, total int
	for _, n := range entries {
		l.Only(n, "service", "requests", "keys", "every", "start", "run", "may_fail", "exact")
		load := app.Load{
			Service: l.readLoadService(n),
			Keys:    l.readKeys(n, &numbered),
			Start:   l.Duration(n.Get("start"), app.DefaultLoadStart, 0, document.Longest),
			Every:   l.Duration(n.Get("every"), defaultEvery, 0, document.Longest),
			MayFail: l.Bool(n.Get("may_fail"), false),
			Exact:   l.Bool(n.Get("exact"), false),
		}
		if total += len(load.Keys); total > maxRequests {
			l.Fail(n, "the workload is over the limit of %d requests", maxRequests)
		}
		if l.Err != nil {
			return
		}
		l.addLoad(n, load)
	}
}

func (l *loader) addLoad(n *document.Node, load app.Load) {
	if load.Every > 0 && time.Duration(len(load.Keys)-1) > (document.Longest-load.Start)/load.Every {
		l.Fail(n, "the last request comes after the limit of 366 days")
	}
	for _, key := range load.Keys {
		l.requested[key] = true
	}
	l.spec.Workload = append(l.spec.Workload, load)
	l.bindings.Requests = append(l.bindings.Requests, l.readRequest(n, &l.spec.Services[load.Service]))
}

// readLoadService defaults to the first service that has a producer, or else the first.
func (l *loader) readLoadService(n *document.Node) int {
	names := l.serviceNames()
	first := max(slices.IndexFunc(l.spec.Services, func(s app.Service) bool { return len(s.Producers) > 0 }), 0)
	return slices.Index(names, l.Choice(n.Get("service"), names[first], names...))
}

// readKeys returns an entry's own keys, or the next of o-1, o-2...
func (l *loader) readKeys(n *document.Node, numbered *int) (keys []string) {
	given := n.Get("keys")
	if given == nil {
		for range l.Int(n.Get("requests"), defaultRequests, 1, maxRequests) {
			*numbered++
			keys = append(keys, "o-"+strconv.Itoa(*numbered))
		}
		return keys
	}
	if requests := n.Get("requests"); requests != nil {
		l.Fail(requests, "a workload has requests or keys, not both")
	}
	for _, item := range given.Items() {
		key := l.Text(item, "")
		if len(key) > maxKeyLength {
			l.Fail(item, "a key is over the limit of %d bytes", maxKeyLength)
		}
		keys = append(keys, key)
	}
	if len(keys) == 0 {
		l.Fail(given, "keys needs at least one key")
	}
	return keys
}

// readRequest returns the function that handles a request, or "" for one transactional send.
func (l *loader) readRequest(n *document.Node, service *app.Service) string {
	if run := n.Get("run"); run != nil {
		return l.namedFunction(run, script.Request)
	}
	if l.program.Defines("request") {
		return l.function(n, "request", script.Request)
	}
	if !slices.ContainsFunc(service.Producers, func(p app.Producer) bool { return p.Transactional }) {
		l.Fail(n, "%s has no transactional producer, so a request has nothing to do: define request(key), or name a function with run", service.Name)
	}
	return ""
}
