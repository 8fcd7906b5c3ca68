package history

// nameIndex finds a text among those of a history. It is a hash table with linear probing,
// which unlike a map hashes a new text once. Its length is a power of two.
type nameIndex []indexSlot

type indexSlot struct {
	name Name // 0 if it is free
	hash uint32
}

const leastSlots = 256

func hashOf(text string) (hash uint32) {
	for i := range len(text) {
		hash = (hash + uint32(text[i])) * 0x9e3779b1
	}
	return hash ^ hash>>16
}

// slot is that of text, or else the free one where it belongs.
func (x nameIndex) slot(texts []string, text string, hash uint32) *indexSlot {
	for i := hash; ; i++ {
		if slot := &x[i&uint32(len(x)-1)]; slot.name == 0 || slot.hash == hash && texts[slot.name] == text {
			return slot
		}
	}
}

// doubled returns the same index with twice the slots.
func (x nameIndex) doubled(texts []string) nameIndex {
	larger := make(nameIndex, 2*len(x))
	for _, old := range x {
		if old.name != 0 {
			*larger.slot(texts, texts[old.name], old.hash) = old
		}
	}
	return larger
}
