package rig

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/conformance/bridge"
	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
	"github.com/rmqsim/rmqsim/scenarios/config"
)

// injected are the kinds that the rig can inject.
var injected = []faults.Kind{
	faults.Kill, faults.Restart, faults.LoseDisk, faults.Pause, faults.Partition, faults.Reset, faults.NetworkDelay, faults.LateRequest,
	faults.LoseSendReply, faults.LoseEnd, faults.LoseCheck, faults.LoseAnswer, faults.LoseSendBack,
	faults.AnswerUnknown, faults.SlowSQL, faults.SQLError, faults.AmbiguousCommit,
}

// unseen are the events that leave no trace outside the real broker, client or database.
var unseen = []history.Kind{
	history.PowerLoss, history.ScanPhase, history.Unregistered, history.Recovered,
	history.RecordLost, history.Assigned, history.OffsetMoved, history.RowWrite, history.RowRead, history.Immune,
	history.Locked, history.Skipped, history.Abandoned, history.ShutDown,
	history.Elected, history.SyncSet,
}

// Refusal names the first thing that the rig cannot do for a deployment and a plan, if there is one.
func Refusal(spec *app.Spec, plan *faults.Plan) error {
	if lack := firstLack(spec, plan); lack != "" {
		return fmt.Errorf("the real stack cannot do this: %s", lack)
	}
	return nil
}

func firstLack(spec *app.Spec, plan *faults.Plan) string {
	for _, f := range plan.Faults {
		switch {
		case !slices.Contains(injected, f.Do):
			return fmt.Sprintf("the fault %s", f.Do)
		case history.IsMySQL(f.Target), f.HitsRedis():
			return fmt.Sprintf("the fault %s on %s", f.Do, f.Target)
		case f.Do.Has(faults.Linked) && (history.IsMySQL(f.Peer) || f.Peer == "" && isService(spec, f.Target)):
			return fmt.Sprintf("the fault %s between a service and MySQL: name another peer", f.Do)
		case slices.Contains(unseen, f.At.Event):
			return fmt.Sprintf("a fault at the event %s", f.At.Event)
		}
	}
	switch {
	case len(spec.OldTopics) > 0:
		return "old topics"
	case spec.Uses.Replica:
		return "reading from a replica"
	case sharesAGroup(spec):
		return "a consumer group with several subscriptions or services"
	case slices.ContainsFunc(spec.Services, hasLateListener):
		return "a late listener"
	case slices.ContainsFunc(spec.Services, func(s app.Service) bool { return s.Profile != nil }):
		return "a service with a client of its own"
	case len(spec.Schema.Dumps()) > 1 || spec.Schema.Dumps()[0].Database != "":
		return "several dumps, or a database for a service"
	case spec.Schema.Preloaded():
		return "preloaded rows"
	case spec.Profile.Bugs != settings.NewProfile(spec.Profile.Version, spec.Profile.Client).Bugs:
		return "bugs that this release does not have"
	case spec.Profile.Client == settings.Go:
		return lackingGoSetting(spec)
	}
	return ""
}

func hasLateListener(s app.Service) bool {
	return slices.ContainsFunc(s.Producers, func(p app.Producer) bool { return p.LateListener })
}

func sharesAGroup(spec *app.Spec) bool {
	groups, all := map[string]bool{}, spec.Facts().Subscriptions
	for _, s := range all {
		groups[s.Group] = true
	}
	return len(groups) < len(all)
}

func isService(spec *app.Spec, target string) bool {
	name, _, _ := strings.Cut(target, "/")
	return slices.ContainsFunc(spec.Services, func(s app.Service) bool { return s.Name == name })
}

func lackingGoSetting(spec *app.Spec) string {
	var names []string
	for _, service := range spec.Services {
		for _, p := range service.Producers {
			names = slices.AppendSeq(names, maps.Keys(producerSettings(spec, &p)))
		}
		for _, c := range service.Consumers {
			names = slices.AppendSeq(names, maps.Keys(consumerSettings(spec, &c)))
		}
	}
	if names = slices.DeleteFunc(names, bridge.GoHasSetting); len(names) > 0 {
		return fmt.Sprintf("the setting %s, for which the Go client has no option", slices.Min(names))
	}
	return ""
}

// ServerSettings are the keys in the file of each broker, by its name, of the NameServers and of the controller. Empty files are left out.
func ServerSettings(spec *app.Spec) map[string]map[string]string {
	layout, version := spec.Layout(), spec.Profile.Version
	files := map[string]map[string]string{
		settings.LoneNameServer: changed(spec.Profile, layout.NameServer, settings.DefaultNameServer(version)),
		settings.ControllerName: changed(spec.Profile, layout.Controller, settings.DefaultController()),
	}
	for _, replica := range layout.Replicas() {
		files[replica.Name] = changed(spec.Profile, replica.Settings, settings.DefaultBroker(version))
	}
	maps.DeleteFunc(files, func(_ string, keys map[string]string) bool { return len(keys) == 0 })
	return files
}

func producerSettings(spec *app.Spec, p *app.Producer) map[string]string {
	return changed(spec.Profile, p.Settings, settings.DefaultProducer(spec.Profile.Client))
}

func consumerSettings(spec *app.Spec, c *app.Consumer) map[string]string {
	return changed(spec.Profile, c.Settings, settings.DefaultConsumer(spec.Profile.Client))
}

// changed leaves out what a scenario does not set, so that a run tests the model's defaults too.
func changed[S config.Settings](profile settings.Profile, set, defaults S) map[string]string {
	unset := config.List(&defaults, profile)
	values := map[string]string{}
	for _, setting := range config.List(&set, profile) {
		if !slices.Contains(unset, setting) {
			values[setting.Key] = setting.Value
		}
	}
	return values
}
