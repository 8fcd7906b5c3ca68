package enumerate

// Path names a plan of the tree: its root, and which child was taken at each level. It
// stands in for a seed, and is above every seed that can be asked for. Shallower plans
// have lower numbers, and all are below 2^53, which JSON readers keep.
type Path uint64

const (
	firstPath Path = 1 << 52
	rootBits       = 8
	childBits      = 11

	// Deepest is the most levels that a path has.
	Deepest = 4

	mostRoots    = 1 << rootBits
	mostChildren = 1<<childBits - 1
)

// IsPath reports whether a seed's number is that of a Path.
func IsPath(seed uint64) bool { return seed >= uint64(firstPath) }

// RootPath is that of a tree's root.
func RootPath(root int) Path { return firstPath + Path(root) }

func (p Path) root() int { return int(p % mostRoots) }

// child is one more than the index that was taken at a level, or 0 if the path has ended.
func (p Path) child(level int) int { return int(p >> (rootBits + childBits*level) & mostChildren) }

// Depth is how many levels it is below its root.
func (p Path) Depth() (depth int) {
	for depth < Deepest && p.child(depth) != 0 {
		depth++
	}
	return depth
}

// Child is the path of its child with that index.
func (p Path) Child(index int) Path { return p | Path(index+1)<<(rootBits+childBits*p.Depth()) }
