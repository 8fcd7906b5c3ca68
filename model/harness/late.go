package harness

import (
	"slices"
	"time"
)

// RequestGap is the least time between two requests for a key of which one was held back.
const RequestGap = 100 * time.Millisecond

// lateKey keeps the requests for one key in their order while some are held back.
type lateKey struct {
	key     string
	held    []int // loads
	waiting []Request
	inGap   bool
}

// Hold keeps a load's request for the key back, and with it the key's later ones, until
// release is called or all else is over.
func (h *Harness) Hold(load int, key string) (release func()) {
	k := h.lateKey(key)
	if k == nil {
		k = &lateKey{key: key}
		h.late = append(h.late, k)
	}
	k.held = append(k.held, load)
	return func() {
		k.held = slices.DeleteFunc(k.held, func(held int) bool { return held == load })
		h.System.After(0, func() { h.letThrough(k) })
	}
}

func (h *Harness) lateKey(key string) *lateKey {
	if i := slices.IndexFunc(h.late, func(k *lateKey) bool { return k.key == key }); i >= 0 {
		return h.late[i]
	}
	return nil
}

func (h *Harness) arrive(r Request) {
	if k := h.lateKey(r.Key); k != nil {
		k.waiting = append(k.waiting, r)
		h.letThrough(k)
	} else {
		h.deliver(r)
	}
}

func (h *Harness) letThrough(k *lateKey) {
	if k.inGap || len(k.waiting) == 0 || slices.Contains(k.held, k.waiting[0].Load) {
		return
	}
	next := k.waiting[0]
	k.waiting, k.inGap = k.waiting[1:], true
	h.Extend(h.System.Now() + RequestGap)
	h.System.After(RequestGap, func() {
		k.inGap = false
		h.letThrough(k)
	})
	h.deliver(next)
}

// releaseAll reports whether any request was still waiting.
func (h *Harness) releaseAll() (some bool) {
	for _, k := range h.late {
		k.held, some = nil, some || len(k.waiting) > 0
		h.letThrough(k)
	}
	return some
}
