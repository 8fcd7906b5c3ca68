package plot

import (
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/model/history"
)

// arrow is a message between two lanes, or a statement on its way to MySQL.
type arrow struct {
	segment
	pen pen
}

var (
	messagePen = pen{colour: muted, width: 0.9}
	futilePen  = pen{colour: wire, width: 0.9, dash: 2.5}
	sqlPen     = pen{colour: wire, width: 0.9, dash: 1}
)

func (a arrow) draw(s *sheet) {
	if a.pen == sqlPen {
		s.line(a.pen, a.from, a.to)
	} else {
		s.arrow(a.pen, a.segment)
	}
}

// promptPull is the longest that a delivery is drawn as one arrow from its record.
// After that, the record has waited in the broker, and the arrow leaves later.
const promptPull = 50 * time.Millisecond

// sender returns the event at which the message that e receives was sent, or 0.
func (st *story) sender(e *history.Event) history.Seq {
	switch e.Kind {
	case history.HalfStored, history.Stored, history.Check, history.EndLost, history.Consumed:
		return e.Ref
	case history.SendAcked, history.Committed, history.RolledBack, history.DeadLetter:
		return e.Since
	case history.Delayed:
		if st.event(e.Since).Kind == history.SendBack {
			return e.Since
		}
		return e.Ref
	}
	return 0
}

func (p *panel) findArrows() (arrows []arrow) {
	var arrived []history.Seq
	broker := p.y(p.laneIndex(history.Broker))
	for i, m := range p.marks {
		to, sent := p.place(i), p.sender(m.Event)
		from, marked := p.markOf(sent)
		arrived = append(arrived, sent)
		caller := p.laneIndex(p.History.Text(m.Actor))
		switch {
		case m.lane == history.MySQL && caller > 0:
			arrows = append(arrows, arrow{segment{point{to.x, p.y(caller)}, to}, sqlPen})
		case m.Kind == history.Consumed && (!marked || m.At-p.marks[from].At > promptPull):
			arrows = append(arrows, arrow{segment{point{to.x - p.axis.step/2, broker}, to}, messagePen})
		case marked && p.marks[from].lane != m.lane:
			arrows = append(arrows, arrow{segment{p.place(from), to}, messagePen})
		}
	}
	for _, seq := range p.own {
		arrived = append(arrived, p.sender(p.event(seq)))
	}
	for i, m := range p.marks {
		if peer := p.addressee(m.Event); peer >= 0 && !slices.Contains(arrived, m.seq) {
			from := p.place(i)
			arrows = append(arrows, arrow{segment{from, point{from.x + p.axis.step/2, p.y(peer)}}, futilePen})
		}
	}
	return arrows
}

// addressee returns the lane to which e sends a message, or -1.
func (p *panel) addressee(e *history.Event) int {
	switch e.Kind {
	case history.HalfSent, history.Sent, history.EndSent, history.SendBack:
		return p.laneIndex(history.Broker)
	case history.CheckSent:
		return p.laneIndex(p.History.Text(e.Text))
	}
	return -1
}
