package diagnosis

import (
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
)

// The causes of a check that was sound by itself: it was asked about another service's
// message, or the row that it went by did not hold.

var sharedProducerGroup = &rule{
	cause:   "shared-producer-group",
	kinds:   []checker.Kind{checker.LostMessage, checker.PhantomMessage, checker.PhantomEffect, checker.EarlyMessage},
	summary: "Two services with different listeners or databases share a producer group, so a check reached the wrong one",
	remedy:  "Give each service a producer group of its own.",
	find: func(an *anomaly) *explanation {
		answer := an.tx.rollback.answer
		if an.Kind != checker.LostMessage {
			answer = an.releaseBefore(an.shown)
		} else if an.spent != nil && an.spent.count[cannotTell] > 0 && !an.ownCheckCouldNotTell() {
			answer = an.at(an.spent.last[cannotTell])
		}
		sender, asked := an.senderAndAsked(answer)
		if sender == asked {
			return nil
		}
		check := an.at(answer.Cause)
		f := because("The broker checks any producer of %s. It asked %s about a message that %s had sent, and got %v.", an.text(check.Group), asked, sender, answer.Outcome).
			shownBy(an.at(check.Message), an.tx.commit, check, answer, an.rolledBack())
		if an.hasReplaced(asked, sender) || an.hasReplaced(sender, asked) {
			return f.blaming(answer).advising("Keep the group, or the old version's halves get no check. Have each version's check answer for the other's transactions too.")
		}
		return f.blamingSetting("group")
	},
}

// hasReplaced reports whether a service first started after a deploy of the old one had begun, and of no other.
func (x *index) hasReplaced(service, old string) bool {
	start := slices.IndexFunc(x.h.Events, func(e history.Event) bool { return e.Kind == history.Start && x.serviceOf(e.Actor) == service })
	deploys := x.faults.all(func(e event) bool { return x.text(e.Name()) == "deploy" && int(e.seq) < start })
	return len(deploys) > 0 && !deploys.first(func(e event) bool { return x.serviceOf(e.Actor) != old }).found()
}

// senderAndAsked is the services that sent a message and that gave a check's answer about
// it. They are equal unless the two have different listeners or databases.
func (an *anomaly) senderAndAsked(answer event) (sender, asked string) {
	check := an.at(answer.Cause)
	if answer.Kind != history.CheckAnswer || check.Message == 0 {
		return "", ""
	}
	sender, asked = an.serviceOf(an.at(check.Message).Actor), an.serviceOf(check.Actor)
	listener := func(service string) string {
		for _, p := range an.h.Facts.Producers {
			if p.Service == service && p.Group == an.text(check.Group) && p.CheckFunc != "" {
				return p.CheckFunc
			}
		}
		return "that of " + service
	}
	if listener(sender) == listener(asked) && !an.readsOtherDatabase(check) {
		return "", ""
	}
	return sender, asked
}

// readsOtherDatabase reports whether a check read its own database's copy of a table that the sender wrote.
func (x *index) readsOtherDatabase(check event) bool {
	return slices.ContainsFunc(x.data().writesOf[x.at(check.Message).Thread], func(w *write) bool {
		_, table, qualified := strings.Cut(w.Table, ".")
		return qualified && slices.ContainsFunc(x.data().readsOf[check.Thread], func(r *read) bool {
			return r.Table != w.Table && strings.HasSuffix(r.Table, "."+table)
		})
	})
}

func (an *anomaly) ownCheckCouldNotTell() bool {
	return slices.ContainsFunc(an.checksOfHalf(), func(e event) bool {
		how, answer := an.fateOf(e)
		sender, asked := an.senderAndAsked(answer)
		return how == cannotTell && sender == asked
	})
}

const keepFence = "Keep that row for longer than a local transaction can run and a check can come, or for good."

var brokenFence = &rule{
	cause:   "broken-fence",
	kinds:   lostMessage,
	summary: "The row that decides between the check and the local transaction was deleted, overwritten or ignored",
	remedy:  "Let both sides only insert that row, fail the local transaction if it loses, and never change the row.",
	find: onCheckRollback(func(an *anomaly, _ call) *explanation {
		local := an.tx.local.begin.Thread
		for _, check := range an.ofKey.before(an.tx.rollback.answer).all(is(history.Check)) {
			for _, fence := range an.lastingWrites(check.Thread) {
				own := firstOf(an.lastingWrites(local), func(w *write) bool { return an.contendsFor(w.Step, fence) })
				if own != nil {
					return an.contested(fence, own)
				}
				if r := lastOf(an.data().readsOf[local], func(r *read) bool { return r.Saw(fence) && flips(r, fence) }); r != nil {
					return an.ignored(fence, r)
				}
			}
		}
		return an.fenceFailed()
	}),
}

// fenceFailed explains a check that answered although its insert into a table of the local transaction had failed.
func (an *anomaly) fenceFailed() *explanation {
	check := an.tx.rollback
	failure := check.steps.last(func(e event) bool {
		return e.Kind == history.SQL && isFailure(e) && e.Has(history.Writes) && slices.ContainsFunc(an.lastingWrites(an.tx.local.begin.Thread), func(w *write) bool {
			return isAddition(w) && w.Commit > check.answer.seq && hasWord(an.text(e.Statement()), unqualified(w.Table)) && an.looksFor(e.Thread, w)
		})
	})
	if !failure.found() || check.steps.after(failure).first(func(e event) bool { return e.Statement() == failure.Statement() }).found() {
		return nil
	}
	return because("The check failed to write its row, so nothing kept the local transaction out. It went on, found no order and answered ROLLBACK.").
		inOrder(failure, check.answer).blamingSite(an.siteOfCatch(failure)).decidedAt(an.excuse(an.catchOf(failure))).involving(site{event: failure}, site{event: check.answer}).
		advising("Answer UNKNOWN if that write fails with anything but a duplicate key.")
}

// contendsFor reports whether a step looked for the very row that the fence has.
func (x *index) contendsFor(s *history.Step, fence *write) bool {
	return slices.ContainsFunc(x.data().readsOf[s.Thread], func(r *read) bool { return r.Step == s && r.Table == fence.Table && r.Finds(fence.After) })
}

// contested explains how the check's row and the local transaction's could both be written.
func (an *anomaly) contested(fence, own *write) *explanation {
	first, second, firstBy, secondBy := fence, own, "The check", "the local transaction"
	if own.Lasted < fence.Lasted {
		first, second, firstBy, secondBy = own, fence, "The local transaction", "the check"
	}
	if first.Table == "" && second.Before == nil && an.previous(second) == first {
		return because("%s set %s, which had expired when %s came to set it.", firstBy, itemOf(first), secondBy).
			blamingSite(an.siteOfWrite(first)).involving(an.siteOfWrite(second)).
			advising("Keep the outcome in a row that the local transaction inserts, and not in a key that expires.")
	}
	purge := firstOf(an.data().versions[itemOf(first)], func(w *write) bool {
		return w.After == nil && first.Lasted < w.Lasted && w.Lasted < second.Lasted && w.Thread != second.Thread
	})
	if purge == nil {
		if !replaces(second, first) {
			return nil
		}
		return because("%s wrote %s, and %s wrote over it.", firstBy, itemOf(first), secondBy).
			blamingSite(an.siteOfWrite(second)).involving(an.siteOfWrite(first))
	}
	return because("%s wrote %s, and %s deleted it, so %s could write it too.", firstBy, itemOf(first), an.who(purge.Thread), secondBy).
		blamingSite(an.siteOfWrite(purge)).involving(an.siteOfWrite(first), an.siteOfWrite(second)).
		advising(keepFence)
}

// ignored explains a local transaction whose own write met the check's row, and that committed all the same.
func (an *anomaly) ignored(fence *write, r *read) *explanation {
	if !an.at(r.Event).Has(history.Writes) {
		return nil
	}
	return because("The check wrote %s. The local transaction met that row, and committed all the same.", itemOf(fence)).
		inOrder(an.lasting(fence), an.tx.commit).blamingSite(an.siteOfRead(r)).involving(an.siteOfWrite(fence)).
		advising("Roll the local transaction back when that row is there already.")
}
