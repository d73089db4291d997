package cli

import (
	"runtime"
	"runtime/debug"
	"testing"
)

func TestALargeHeapIsCollectedSoonerUnlessTheUserChose(t *testing.T) {
	original := debug.SetGCPercent(defaultGCPercent)
	defer debug.SetGCPercent(original)
	matrix := make([]byte, largeHeap)
	runtime.GC()

	for before, want := range map[int]int{defaultGCPercent: largeHeapGCPercent, 400: 400} {
		debug.SetGCPercent(before)
		watchHeap()
		if got := debug.SetGCPercent(before); got != want {
			t.Errorf("from GOGC=%d: got %d, want %d", before, got, want)
		}
	}
	runtime.KeepAlive(matrix)
}
