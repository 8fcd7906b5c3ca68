package harness

import (
	"fmt"
	"slices"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/mysql"
)

// recordFinal records the ground truth at the end of a run.
func (h *Harness) recordFinal() {
	for i := range h.groups {
		h.recordGroup(&h.groups[i])
	}
	for i, name := range h.spec.Invariants {
		holds, why, err := h.application.Invariant(h.State, i)
		e := history.Event{Kind: history.Invariant, Outcome: history.OK}.WithName(h.History.Intern(name))
		if !holds {
			e.Outcome = history.Failed
			e = e.WithText(h.History.Intern(why))
		}
		h.record(e, err)
	}
}

func (h *Harness) recordGroup(g *watchedGroup) {
	from := h.History.Last()
	for _, key := range h.keys.seen {
		h.recordKey(g, key)
	}
	var listed nameSet
	inRedis := g.owedReads.inRedis(h.State)
	for _, text := range h.furtherKeys(g, inRedis) {
		if key := h.History.Intern(text); key != 0 && listed.add(key) && !h.keys.isSeen.has(key) {
			h.recordKey(g, key)
		}
	}
	if g.Keys != app.KeysOff && h.Initial != nil {
		h.flagUnlisted(g, h.History.Events[from+1:], listed)
	}
}

// furtherKeys is what the group's own function lists, and the unsent values that are keys.
func (h *Harness) furtherKeys(g *watchedGroup, inRedis []string) (keys []string) {
	if g.Keys == app.KeysListed {
		var err error
		keys, err = h.application.Keys(h.State, g.Service, g.Index)
		h.check(err)
	}
	if g.Keys == app.KeysOff || !g.ChecksOwed {
		return keys
	}
	unsent := h.keys.unsent(g.owedReads.tables)
	for _, text := range inRedis {
		if h.keys.holds(mysql.Text(text)) {
			keys = append(keys, text)
		} else {
			unsent = append(unsent, unsentValue{text, true})
		}
	}
	for _, value := range unsent {
		if h.isKey(g, value) {
			keys = append(keys, value.text)
		}
	}
	return keys
}

// isKey reports whether the run has made a value owed, or has given it an effect though
// it is in the very tables that say that it is not. Any other may be no key at all.
func (h *Harness) isKey(g *watchedGroup, value unsentValue) bool {
	now, err := h.owed(g, value.text)
	switch {
	case err != nil, now.Outcome == history.Either:
		return false
	case now.Outcome == history.No:
		if value.firsthand && g.Effects == history.EffectsAsked {
			_, err = h.effects(h.State, g, value.text)
		}
		return value.firsthand && err == nil
	}
	initial := h.initialState()
	before, err := h.application.Owed(initial, g.Service, g.Index, value.text)
	return err != nil || before.Outcome != history.Yes || !h.wasRead(initial)
}

func (h *Harness) initialState() *trackedState {
	return &trackedState{State: h.Initial(), reads: new(reads)}
}

// wasRead reports whether the last answer was about that state. A guest may keep its own in variables.
func (h *Harness) wasRead(s *trackedState) bool {
	read := len(s.reads.tables)+len(s.reads.patterns) > 0
	*s.reads = reads{}
	return read || h.Guest == nil
}

func (h *Harness) recordKey(g *watchedGroup, key history.Name) {
	var due app.Due
	if g.ChecksOwed && !h.failed {
		due = h.recordFinalOwed(g, key)
	}
	if g.Effects == history.EffectsAsked && !h.failed {
		h.recordEffects(g, key, due)
	}
}

func (h *Harness) recordFinalOwed(g *watchedGroup, key history.Name) app.Due {
	due, err := h.owedKey(g, key)
	var flags history.Flags
	if g.owedEarlier.has(key) {
		flags |= history.OwedEarlier
	}
	if g.appliedByHandler.has(key) {
		flags |= history.AppliedByHandler
	}
	byTag := due.Tags != nil || g.byTag.has(key)
	if byTag {
		flags |= history.ListsTags
	}
	e := history.Event{Kind: history.FinalOwed, Key: key, Group: g.group, Topic: g.topic, Outcome: due.Outcome}.WithFlags(flags)
	if h.record(e, err); !byTag {
		return due
	}
	tags := slices.Clone(g.tags[key])
	for _, text := range due.Tags {
		if tag := h.History.Intern(text); !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
	}
	for _, tag := range tags {
		h.record(h.forTag(e, tag, due), nil)
	}
	return due
}

func (h *Harness) recordEffects(g *watchedGroup, key history.Name, due app.Due) {
	e, from := history.Event{Kind: history.FinalEffects, Key: key, Group: g.group, Topic: g.topic}, h.History.Last()
	undue, unnamed := false, false
	counts, err := h.effects(h.State, g, h.History.Text(key))
	for _, c := range counts {
		undue, unnamed = undue || c.n > 0 && isUndue(c.name, due), c.name == ""
		h.System.Record(e.WithName(h.History.Intern(c.name)).WithCount(min(c.n, 1<<30)))
	}
	if unnamed && len(due.Tags) > 1 {
		err = fmt.Errorf("%s is owed the messages %q for %s, and one count cannot say which were applied: return a count for each tag",
			g.Group, due.Tags, h.History.Text(key))
	}
	if err != nil || h.History.Last() == from { // no effect at all is a count of 0
		h.record(e, err)
	}
	if undue && h.Initial != nil {
		h.flagThereAtStart(g, key, due, h.History.Events[from+1:])
	}
}

// isUndue reports whether an effect of that name may be one that nothing asked for.
func isUndue(name string, due app.Due) bool {
	return due.Outcome == history.No || due.Tags != nil && name != "" && !slices.Contains(due.Tags, name)
}

// flagThereAtStart marks the effects that count even if nothing is done, as they do
// for a function that asks whether the order is no longer unpaid.
func (h *Harness) flagThereAtStart(g *watchedGroup, key history.Name, due app.Due, effects []history.Event) {
	initial := h.initialState()
	// A function that fails on that state counts nothing there.
	_ = h.application.Effects(initial, g.Service, g.Index, h.History.Text(key), func(name string, n int) {
		i := slices.IndexFunc(effects, func(e history.Event) bool { return h.History.Text(e.Name()) == name })
		if h.wasRead(initial) && n > 0 && i >= 0 && isUndue(name, due) {
			effects[i] = effects[i].WithFlags(history.ThereAtStart)
		}
	})
}

// flagUnlisted marks the owed keys that would have gone unjudged, had they not been
// sent. A table that owed does not read, such as the consumer's, proves nothing.
func (h *Harness) flagUnlisted(g *watchedGroup, final []history.Event, listed nameSet) {
	searched := false
	for i := range final {
		e := &final[i]
		if e.Kind != history.FinalOwed || e.Outcome != history.Yes || h.keys.requested.has(e.Key) {
			continue
		}
		if !searched {
			h.keys.storedIn(g.owedReads.tables, &listed)
			searched = true
		}
		if !listed.has(e.Key) {
			*e = e.WithFlags(e.Flags() | history.Unlisted)
		}
	}
}
