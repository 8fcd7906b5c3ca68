package harness

import (
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/mysql"
)

// recheckAfter is how long a key may be touched and not consumable before the
// ground truth is asked about it all the same.
const recheckAfter = time.Second

// State is committed state.
type State interface {
	app.Truth
	// Tables lists those that a query reads.
	Tables(sql string) []string
	// RedisKeys lists them all, in order.
	RedisKeys() []string
}

// truth asks the application what should have happened, and records its answers.
type truth struct {
	keys   keySet
	groups []watchedGroup
	failed bool // a function of the ground truth has

	touched     []history.Name // since the last recheck
	jobsChanged bool           // the same
	tracked     trackedState
	counts      []effectCount
	addCount    func(name string, n int) // to counts
}

// watchedGroup is a group's subscription to a topic.
type watchedGroup struct {
	app.Judged
	group, topic history.Name

	answers    []answer // by key
	consumable nameSet
	tags       map[history.Name][]history.Name // of the consumable messages of each key, if they have tags
	byTag      nameSet                         // the keys for which owed has listed tags
	// The flags of the same names, for keys that are not consumable.
	owedEarlier, appliedByHandler nameSet
	owedReads                     reads
	awaited                       bool // a key has lacked its effect as it became consumable
}

func (h *Harness) resetTruth() {
	h.keys.reset(h.History)
	h.failed, h.touched = false, h.touched[:0]
	for i := range h.groups {
		g := &h.groups[i]
		*g = watchedGroup{
			Judged: g.Judged, group: h.History.Intern(g.Group), topic: h.History.Intern(g.Topic),
			consumable: g.consumable[:0], answers: g.answers[:0],
		}
	}
}

// Sending says that the application is about to send a message with that key.
func (h *Harness) Sending(key history.Name) {
	h.keys.add(key)
	h.touch(key)
}

// Changed says that a thread has changed something that lasts. Its key is 0 if it does
// background work, and rows is what it has committed, if that is known.
func (h *Harness) Changed(key history.Name, rows []mysql.RowImage) {
	h.touch(key)
	for i := range rows {
		h.keys.commit(&rows[i], key)
		if key == 0 {
			h.touchKeysIn(rows[i].Values)
		}
	}
	h.jobsChanged = h.jobsChanged || key == 0
}

func (h *Harness) touchKeysIn(row []mysql.Value) {
	for _, v := range row {
		if key, seen := h.keys.nameOf(v); seen {
			h.touch(key)
		}
	}
}

// touch has the key looked at soon. An order can be due, get its effect without a
// message and then be cancelled, and only this shows that the effect was right.
func (h *Harness) touch(key history.Name) {
	if key == 0 || slices.Contains(h.touched[max(len(h.touched)-1, 0):], key) {
		return
	}
	for i := range h.groups {
		if h.groups[i].mayMiss(key) {
			if h.touched = append(h.touched, key); len(h.touched) == 1 {
				h.jobsChanged = false
				h.System.After(recheckAfter, h.recheck)
			}
			return
		}
	}
}

func (g *watchedGroup) mayMiss(key history.Name) bool {
	return g.ChecksOwed && g.Effects != history.EffectsOff && !g.consumable.has(key) && !g.owedEarlier.has(key)
}

func (h *Harness) recheck() {
	for _, key := range h.touched {
		for i := range h.groups {
			g := &h.groups[i]
			if !g.mayMiss(key) {
				continue
			}
			if due, err := h.owedKey(g, key); err != nil || due.Outcome == history.No {
				continue
			}
			g.owedEarlier.add(key)
			if h.spec.Background > 0 && !h.jobsChanged && g.Effects == history.EffectsAsked && !h.lacksEffect(g, key, 0) {
				g.appliedByHandler.add(key)
			}
		}
	}
	h.touched = h.touched[:0]
}

// Visible asks each group that can now consume a message for the first time whether it should.
func (h *Harness) Visible(seq history.Seq) {
	e := h.History.Events[seq]
	tag := h.History.TagOf(&e)
	for i := range h.groups {
		g := &h.groups[i]
		if e.Key == 0 || e.Topic != g.topic || !g.ChecksOwed || !h.wants(g, tag) {
			continue
		}
		newKey := g.consumable.add(e.Key)
		if newTag := g.addTag(e.Key, tag); newKey || newTag {
			h.recordOwed(g, history.Event{Kind: history.Owed, Key: e.Key, Group: g.group, Topic: g.topic, Cause: seq}.WithTag(tag), newKey)
		}
	}
}

// wants reports whether any member of the group subscribes to the tag.
func (h *Harness) wants(g *watchedGroup, tag history.Name) bool {
	subscriptions := h.History.Facts.Subscriptions
	for i := range subscriptions {
		if s := &subscriptions[i]; s.Group == g.Group && s.Topic == g.Topic && s.Takes(h.History.Text(tag)) {
			return true
		}
	}
	return false
}

func (g *watchedGroup) addTag(key, tag history.Name) (isNew bool) {
	if tag == 0 || slices.Contains(g.tags[key], tag) {
		return false
	}
	if g.tags == nil {
		g.tags = map[history.Name][]history.Name{}
	}
	g.tags[key] = append(g.tags[key], tag)
	return true
}

func (h *Harness) recordOwed(g *watchedGroup, e history.Event, first bool) {
	due, err := h.owedKey(g, e.Key)
	if e.Outcome = due.Outcome; due.Tags != nil {
		g.byTag.add(e.Key)
		e = h.forTag(e, e.Tag(), due)
	}
	if g.Effects == history.EffectsAsked && !g.awaited && (first || due.Tags != nil) && h.lacksEffect(g, e.Key, e.Tag()) {
		g.awaited, e = true, e.WithFlags(e.Flags()|history.EffectAwaited)
	}
	h.record(e, err)
}

// forTag narrows an answer to one message of its key. One that is no list holds for each.
func (h *Harness) forTag(e history.Event, tag history.Name, due app.Due) history.Event {
	if due.Tags != nil && !slices.Contains(due.Tags, h.History.Text(tag)) {
		e.Outcome = history.No
	}
	return e.WithTag(tag).WithFlags(e.Flags()&history.OwedEarlier | history.ByTag)
}

// lacksEffect goes by the tag's own count, if the key is owed tags and there is one. It
// takes a function that fails this early for one that finds nothing.
func (h *Harness) lacksEffect(g *watchedGroup, key, tag history.Name) bool {
	counts, err := h.effects(h.State, g, h.History.Text(key))
	if err != nil || len(counts) == 0 {
		return true
	}
	if i := slices.IndexFunc(counts, func(c effectCount) bool { return c.name == h.History.Text(tag) }); i >= 0 && g.byTag.has(key) {
		return counts[i].n == 0
	}
	return slices.ContainsFunc(counts, func(c effectCount) bool { return c.n == 0 })
}

func (h *Harness) record(e history.Event, err error) {
	if h.check(err) {
		h.System.Record(e)
	}
}

// check ends the run if a function of the ground truth has failed, and reports whether none has.
func (h *Harness) check(err error) bool {
	if err != nil {
		h.failed = true
		h.System.Abort(err)
	}
	return !h.failed
}
