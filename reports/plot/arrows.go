package plot

import (
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/reports/diagram"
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

func (p *panel) findArrows() (arrows []arrow) {
	var arrived []history.Seq
	for i, m := range p.marks {
		to, sent := p.place(i), diagram.Departure(m.Event)
		from, marked := p.markOf(sent)
		arrived = append(arrived, sent)
		caller := p.laneIndex(p.History.Text(m.Actor))
		switch {
		case history.IsMySQL(m.lane) && caller >= 0 && p.lanes[caller].role != mysqlRole:
			arrows = append(arrows, arrow{segment{point{to.x, p.y(caller)}, to}, sqlPen})
		case m.Kind == history.Consumed && (!marked || m.At-p.marks[from].At > promptPull):
			broker, _ := diagram.PeerOf(p.History, m.Event)
			arrows = append(arrows, arrow{segment{point{to.x - p.axis.step/2, p.y(p.laneIndex(broker))}, to}, messagePen})
		case marked && p.marks[from].lane != m.lane:
			arrows = append(arrows, arrow{segment{p.place(from), to}, messagePen})
		}
	}
	for _, seq := range p.own {
		arrived = append(arrived, diagram.Departure(p.event(seq)))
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
	if peer, way := diagram.PeerOf(p.History, e); way == diagram.Outbound && e.Kind != history.Call {
		return p.laneIndex(peer)
	}
	return -1
}
