package cli

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// largeHeap is the number of live bytes from which garbage is collected sooner.
	largeHeap = 48 << 20
	// defaultGCPercent is how much Go lets a heap grow between collections, and largeHeapGCPercent replaces it.
	defaultGCPercent   = 100
	largeHeapGCPercent = 50
)

// watchHeap checks the heap after each collection, and makes collections more frequent once it is large. A large heap
// here is matrices with no pointers, which are cheap to collect. For a small one, collecting more often would cost a
// quarter more time and save little.
func watchHeap() {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/gogc:percent"}}
	metrics.Read(samples)
	liveBytes := samples[0].Value.Uint64()
	gcPercent := samples[1].Value.Uint64()

	switch {
	case gcPercent != defaultGCPercent:
		// The user or a plugin has chosen a setting, which stays.
	case liveBytes >= largeHeap:
		debug.SetGCPercent(largeHeapGCPercent)
	default:
		// Nothing refers to this object, so the next collection runs its cleanup.
		runtime.AddCleanup(new(*int), func(struct{}) { watchHeap() }, struct{}{})
	}
}
