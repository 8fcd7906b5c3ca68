package diagnosis

import "slices"

var redisFailover = &rule{
	cause:   "redis-failover",
	summary: "Redis acknowledged a write, and lost it when a replica took over",
	remedy:  "Keep marks and outcomes in MySQL, in the transaction of the effect, and use Redis only to save work. WAIT makes the loss less likely.",
}

// byFailover is tried on every explanation, and on the lack of one. It takes over if Redis lost a
// write for this key, and either the violation goes away with the loss or f takes the loss for a command.
func (an *anomaly) byFailover(f *explanation) *explanation {
	if an.h.Flow == nil || !an.faults.first(func(e event) bool { return an.text(e.Name()) == "redis-failover" }).found() {
		return nil
	}
	needed := slices.Contains(an.h.Flow.NeedLoss, an.At)
	for _, loss := range an.data().Writes {
		if !loss.Failover || !needed && !f.cites(loss) {
			continue
		}
		if lost := an.lostIn(loss); lost != nil {
			return because("Redis had acknowledged the write to %s by %s. It failed over %v later, to a replica that lacked it.",
				lost.Key, an.who(lost.Thread), rounded(an.at(loss.Event).At-lost.At)).
				blamingSite(an.siteOfWrite(lost)).shownBy(an.at(loss.Event))
		}
	}
	return nil
}

func (f *explanation) cites(w *write) bool {
	return f != nil && slices.ContainsFunc(append([]site{f.culprit}, f.others...), func(s site) bool { return s.step == w.Step })
}

// lostIn is the first write that a failover undid and that bears on the violation, or nil.
func (an *anomaly) lostIn(loss *write) (lost *write) {
	for w := an.previous(loss); w != nil && !w.Failover; w = an.previous(w) {
		by := an.origin(w.Thread).Key
		if an.Key == "" || an.text(by) == an.Key || by == 0 && names(w, an.Key) {
			lost = w
		}
		if slices.Equal(w.Before, loss.After) {
			break
		}
	}
	return lost
}
