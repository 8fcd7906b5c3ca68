package diagram

import "github.com/rmqsim/rmqsim/model/history"

// Span is a state of the actor of the event From, which lasts until the event
// Until. Until is 0 if the run ended first.
type Span struct {
	State       State
	From, Until history.Seq
}

// State is what an actor is doing or suffering during a Span.
type State uint8

// The states.
const (
	Busy     State = iota // in a local transaction, a check or a delivery
	Impaired              // under a lasting fault
	Down
)

// Spans lists the spans of a run.
func Spans(h *history.History) []Span {
	s := spanner{index: map[history.Seq]int{}, ofLife: map[history.Name][]history.Seq{}}
	for i := range h.Events {
		s.see(&h.Events[i], history.Seq(i))
	}
	return s.spans
}

type spanner struct {
	spans  []Span
	index  map[history.Seq]int            // of each open span, by its From
	ofLife map[history.Name][]history.Seq // by actor: the spans that cannot outlast its next death or start
}

func (s *spanner) see(e *history.Event, seq history.Seq) {
	switch e.Kind {
	case history.LocalBegin, history.Check, history.Consumed:
		s.begin(Busy, e.Actor, seq)
	case history.LocalAnswer, history.CheckAnswer, history.ConsumeAnswer:
		s.end(e.Cause, seq)
	case history.Kill, history.Stop, history.PowerLoss:
		s.endAll(e.Actor, seq)
		s.begin(Down, e.Actor, seq)
	case history.Start:
		s.endAll(e.Actor, seq)
	case history.Heal:
		s.spans = append(s.spans, Span{Impaired, e.Cause, seq})
	}
}

func (s *spanner) begin(state State, actor history.Name, seq history.Seq) {
	s.index[seq] = len(s.spans)
	s.spans = append(s.spans, Span{State: state, From: seq})
	s.ofLife[actor] = append(s.ofLife[actor], seq)
}

func (s *spanner) end(from, until history.Seq) {
	if i, open := s.index[from]; open {
		s.spans[i].Until = until
		delete(s.index, from)
	}
}

func (s *spanner) endAll(actor history.Name, until history.Seq) {
	for _, from := range s.ofLife[actor] {
		s.end(from, until)
	}
	delete(s.ofLife, actor)
}
