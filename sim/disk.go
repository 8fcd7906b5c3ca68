package sim

import "time"

// PageSize is the unit in which the page cache reaches the disk.
const PageSize = 4096

// writeback is how long Linux lets a page stay dirty (dirty_expire_centisecs).
const writeback = 30 * time.Second

// AppendFile is the extent of a file that only grows. Its owner keeps the
// content. The page cache belongs to the kernel, so only power loss shortens it.
type AppendFile struct {
	Written int64 // bytes in the page cache or on the disk
	Forced  int64 // bytes known to be on the disk
}

// DirtyPages is how many page boundaries lie between the forced and the written bytes.
func (f *AppendFile) DirtyPages() int { return int(f.Written/PageSize - f.Forced/PageSize) }

// LosePower keeps the forced bytes and, half of the time, some whole pages that
// the kernel had written on its own. The file may then end inside a record.
func (f *AppendFile) LosePower(r *Rand) {
	if r.Percent(50) {
		kept := (f.Forced/PageSize + int64(r.Below(f.DirtyPages()+1))) * PageSize
		f.Forced = max(f.Forced, kept)
	}
	f.Written = f.Forced
}

// File is a small file that is replaced whole. Its content must not be changed
// once it is written.
type File[T any] struct {
	cached, forced T
	dirty          bool
	dirtySince     time.Duration
}

// Read returns the content.
func (f *File[T]) Read() T { return f.cached }

// Write replaces the content in the page cache, and with force, on the disk.
func (f *File[T]) Write(now time.Duration, content T, force bool) {
	f.age(now)
	if !f.dirty {
		f.dirty, f.dirtySince = true, now
	}
	f.cached = content
	if force {
		f.forced, f.dirty = content, false
	}
}

// LosePower keeps either the last write or the last one known to be on the disk.
func (f *File[T]) LosePower(now time.Duration, r *Rand) {
	f.age(now)
	if f.dirty && r.Percent(50) {
		f.forced = f.cached
	}
	f.cached, f.dirty = f.forced, false
}

func (f *File[T]) age(now time.Duration) {
	if f.dirty && now-f.dirtySince >= writeback {
		f.forced, f.dirty = f.cached, false
	}
}
