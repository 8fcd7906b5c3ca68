package history

import "math/bits"

// Digest is a hash of every event and name. Equal histories have equal digests
// on every machine.
func (h *History) Digest() uint64 {
	var sum uint64
	for i := range h.Events {
		e := &h.Events[i]
		small := uint32(uint16(e.small))<<16 | uint32(e.Kind)<<8 | uint32(e.Outcome)
		sum = mix(sum^uint64(e.At), uint64(e.wide)) ^ bits.RotateLeft64(sum, 23)
		sum += mix(pair(e.Cause, e.ref), pair(e.Actor, e.Key))
		sum += mix(pair(e.Topic, e.Group)+1<<63, pair(e.text, e.Thread))
		sum += mix(pair(e.offset, e.count)+1<<62, uint64(small))
	}
	for _, text := range h.texts {
		for i := range len(text) {
			sum = (sum ^ uint64(text[i])) * 0x100000001b3
		}
		sum = mix(sum, uint64(len(text)))
	}
	return sum
}

func pair[A, B ~int32](a A, b B) uint64 { return uint64(uint32(a))<<32 | uint64(uint32(b)) }

// mix folds the 128-bit product of two words, each offset so that zeros spread too.
func mix(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a^0x9e3779b97f4a7c15, b^0xd1b54a32d192ed03)
	return hi ^ lo
}
