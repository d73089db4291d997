package linalg

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// makeLarge returns n zeros, and asks Linux to back them with huge pages. Those are quicker to fill and to read.
func makeLarge[T float32 | uint32](n int) []T {
	const (
		hugePage  = 2 << 20  // bytes
		minLength = 64 << 10 // values; a shorter slice is not worth the system call
	)
	out := make([]T, n)
	if n >= minLength {
		// Go maps its heap in aligned pieces of 4 MB, so the pages around the slice belong to the heap too.
		start := uintptr(unsafe.Pointer(&out[0])) &^ (hugePage - 1)
		end := (uintptr(unsafe.Pointer(&out[n-1])) | (hugePage - 1)) + 1
		// This is only advice, so a failure does no harm.
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_HUGEPAGE)
	}
	return out
}
