package history

// Describe says in a short plain sentence, with no full stop, what happened at seq.
func (h *History) Describe(seq Seq) string { return h.Events[seq].Kind.String() }
