package machine

import (
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"

	"github.com/pbnjay/memory"
)

// MemoryError says that a workload would not fit in memory.
type MemoryError struct {
	Workload
	// Available is the limit in bytes. It does not depend on how much memory is free at the moment.
	Available float64
}

// Error names the part of the work that takes the most memory, and a setting that would shrink it.
func (e *MemoryError) Error() string {
	m := e.Memory()
	var subject, advice string
	switch max(m.Gram, m.Features, m.Problems, m.Chains) {
	case m.Gram:
		subject = fmt.Sprintf("an exact kernel on %.0f points", e.Points())
		if m.Total()-m.Gram < e.Available {
			advice = "; set solver.plugin to falkon, or kernel.plugin to nystrom or fourier, " +
				"whose memory grows only as the points do"
		}
	case m.Problems:
		subject = fmt.Sprintf("a fit of %d labels to %.0f points", e.Classes, e.Points())
		if e.OneVsOne {
			advice = "; set solver.multiclass to ovr, which has a problem for each label and not for each pair"
		}
	default:
		subject = fmt.Sprintf("a fit to %.0f points of %d features", e.Points(), e.Width)
	}
	return fmt.Sprintf("%s needs about %s of memory, and there are %s%s",
		subject, gigabytes(m.Total()), gigabytes(e.Available), advice)
}

// gigabytes formats a size. A small one gets two decimals, so that it can be told from another.
func gigabytes(bytes float64) string {
	if bytes < 1e9 {
		return fmt.Sprintf("%.2f GB", bytes/1e9)
	}
	if bytes < 1e15 {
		return fmt.Sprintf("%.1f GB", bytes/1e9)
	}
	return fmt.Sprintf("%.1e GB", bytes/1e9)
}

// Check returns a [*MemoryError] if the work would not fit.
func (w Workload) Check() error {
	available := availableBytes()
	if w.Memory().Total() > available {
		return &MemoryError{Workload: w, Available: available}
	}
	return nil
}

// availableBytes returns the least of GOMEMLIMIT, the computer's memory and the container's limit.
func availableBytes() float64 {
	goLimit := debug.SetMemoryLimit(-1) // A negative value only reads the limit.
	return min(float64(goLimit), installedBytes())
}

// installedBytes returns the computer's memory, or the container's limit under cgroups v2 or v1 if that is less.
var installedBytes = sync.OnceValue(func() float64 {
	least := math.Inf(1)
	if total := memory.TotalMemory(); total > 0 {
		least = min(least, float64(total))
	}
	for _, path := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		text, _ := os.ReadFile(path) // A file that is missing, or that says "max", sets no limit.
		if limit, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64); err == nil {
			least = min(least, limit)
		}
	}
	return least
})
