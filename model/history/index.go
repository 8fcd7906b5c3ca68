package history

// nameIndex finds a text among those of a history. It is a hash table with linear probing,
// which unlike a map hashes a new text once, and takes four bytes a slot.
type nameIndex []Name

const leastSlots = 256 // a power of two, like every size

// slot has the name of text, or is 0 and is where that belongs. The text must not be empty.
func (x nameIndex) slot(texts []string, text string) *Name {
	var hash uint32
	for i := range len(text) {
		hash = (hash + uint32(text[i])) * 0x9e3779b1
	}
	for i := int(hash ^ hash>>16); ; i++ {
		if slot := &x[i&(len(x)-1)]; *slot == 0 || texts[*slot] == text {
			return slot
		}
	}
}

// indexOf returns an index that is at most a quarter full.
func indexOf(texts []string) nameIndex {
	size := leastSlots
	for size < 4*len(texts) {
		size *= 2
	}
	x := make(nameIndex, size)
	for name := 1; name < len(texts); name++ {
		*x.slot(texts, texts[name]) = Name(name)
	}
	return x
}
