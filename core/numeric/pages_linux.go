package numeric

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// large returns zeros, in huge pages if the system gives those on request. They are quicker to fill, and to stream through.
func large[T float32 | uint32](n int) []T {
	const page, worthwhile = 2 << 20, 64 << 10
	out := make([]T, n)
	if n >= worthwhile {
		// Go maps its heap in aligned pieces of 4 MB, so the pages around the slice are the heap's too.
		start := uintptr(unsafe.Pointer(&out[0])) &^ (page - 1)
		end := (uintptr(unsafe.Pointer(&out[n-1])) | (page - 1)) + 1
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_HUGEPAGE) // it is only advice
	}
	return out
}
