package diagnosis

import (
	"slices"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
)

var sharedField = &rule{
	cause:   "shared-field",
	kinds:   []checker.Kind{anyInvariant},
	summary: "A thread kept its order's data in a field of the process, and another thread overwrote it",
	remedy:  "Pass that value as an argument or in the message. All threads of a process share its fields.",
	find: func(an *anomaly) *explanation {
		keys, uses := an.suspectKeys(), an.data().Fields
		for i, load := range uses {
			begin := an.origin(load.Thread)
			if load.Stores || !slices.Contains(keys, begin.Key) {
				continue
			}
			last := func(wanted func(thread int32) bool) *history.FieldUse {
				return lastOf(uses[:i], func(store *history.FieldUse) bool {
					return store.Stores && store.Name == load.Name && wanted(store.Thread)
				})
			}
			own, other := last(func(thread int32) bool { return thread == load.Thread }), last(func(thread int32) bool { return an.origin(thread).Actor == begin.Actor })
			if own == nil || own.Value == other.Value || an.ownerOf(other.Thread) == an.ownerOf(own.Thread) {
				continue
			}
			w := firstOf(an.lastingWrites(load.Thread), func(w *write) bool { return w.Tick > load.Tick && slices.Contains(an.shownTrail().Writes, w) })
			if w != nil {
				return because("%s set memory[%q], and %s set it too before the first read it back. The first then wrote %s.",
					capital(an.who(own.Thread)), own.Name, an.who(other.Thread), itemOf(w)).
					shownBy(begin, an.origin(other.Thread)).blamingSite(site{step: own.Step, event: noEvent}).involving(site{step: load.Step, event: noEvent}, an.siteOfWrite(w))
			}
		}
		return nil
	},
}
