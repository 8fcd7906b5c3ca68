package config

// This file finds the Spring Cloud Stream keys that do nothing.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/internal/prose"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
)

func (s *stream) inspect() {
	ours := map[string]binding{}
	for _, b := range s.bindings {
		ours[b.id] = b
	}
	for _, p := range s.env.inOrder() {
		b, inBinding := bindingOf(p)
		b, isOurs := ours[b.id]
		if !isOurs && (inBinding || !strings.Contains(p.name, binderRoot) && !strings.HasPrefix(p.name, streamRoot+"default.")) {
			continue
		}
		if !isOurs {
			b.name = "NAME"
		}
		switch k, inPlace := streamKeyAt(p.name); {
		case !inPlace:
			s.inspectUnknown(p, b)
		case isOurs && !slices.Contains(b.roles, k.role):
			s.report(p, fmt.Sprintf("by its name %s is no %s, so the line does nothing", b.name, k.role), "Move it to the "+string(k.role)+"'s binding")
		case k.readBy == oldBinder && s.generation == newBinder:
			successor, _ := keyFor(k.meaning, newBinder)
			s.report(p, fmt.Sprintf("%s is read only by %s, and the key on line %d only by later ones, so one of the two does nothing",
				k.path, oldBinder, s.evidence.line), "With a later binder, set "+successor.of(b.name))
		}
	}
}

func (s *stream) inspectUnknown(p property, b binding) {
	if s.env.read[p.name] {
		return
	}
	if intent := s.meant(lastPart(p.name), b); intent != "" {
		s.report(p, fmt.Sprintf("the binder takes no setting from %s, so the line does nothing", printable(p.key)), intent)
	}
}

// meant says where the setting that word seems to name is really made.
func (s *stream) meant(word string, b binding) string {
	for _, k := range streamKeys {
		if _, near := prose.Nearest(word, []string{lastPart(k.path)}); !near && word != relaxed(k.meaning) || word == meansFilter || word == meansListener {
			continue
		}
		if own, known := keyFor(k.meaning, s.generation); known {
			return "Set " + own.of(b.name) + " instead"
		}
		return fmt.Sprintf("Set %s, which needs %s", k.of(b.name), k.readBy)
	}
	if meant, near := prose.Nearest(word, Keys[settings.Broker]()); near && strings.HasPrefix(meant, "transaction") {
		return "Set " + meant + " in broker.conf"
	}
	return ""
}
