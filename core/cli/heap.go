package cli

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// largeHeap is the number of bytes in use from which garbage is collected sooner.
	largeHeap = 48 << 20
	// Go lets a heap grow by defaultGCPercent between collections.
	defaultGCPercent   = 100
	largeHeapGCPercent = 50
)

// watchHeap looks at the heap after each collection, until it has become large. A large heap here is
// matrices with no pointers, which are cheap to collect. For a small one, collecting more often would
// cost a quarter more time and save little.
func watchHeap() {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/gogc:percent"}}
	metrics.Read(samples)
	switch {
	case samples[1].Value.Uint64() != defaultGCPercent:
		// The user or a plugin has chosen.
	case samples[0].Value.Uint64() >= largeHeap:
		debug.SetGCPercent(largeHeapGCPercent)
	default:
		// Nothing refers to this object, so the next collection runs its cleanup.
		runtime.AddCleanup(new(*int), func(struct{}) { watchHeap() }, struct{}{})
	}
}
