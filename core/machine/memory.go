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

// MemoryError says that some work would not fit.
type MemoryError struct {
	Workload
	// Allows is how many bytes there are.
	Allows float64
}

func (e *MemoryError) Error() string {
	m := e.Memory()
	var subject, advice string
	switch max(m.Gram, m.Features, m.Problems, m.Chains) {
	case m.Gram:
		subject = fmt.Sprintf("an exact kernel on %.0f points", e.Points())
		if m.Total()-m.Gram < e.Allows {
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
		subject, gigabytes(m.Total()), gigabytes(e.Allows), advice)
}

// gigabytes keeps enough digits to tell small sizes apart, and no more than a large one deserves.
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
	if allows := allowedBytes(); w.Memory().Total() > allows {
		return &MemoryError{w, allows}
	}
	return nil
}

// allowedBytes is the least of GOMEMLIMIT, the machine's memory and its container's.
func allowedBytes() float64 { return min(float64(debug.SetMemoryLimit(-1)), installedBytes()) }

var installedBytes = sync.OnceValue(func() float64 {
	allows := math.Inf(1)
	if total := memory.TotalMemory(); total > 0 {
		allows = min(allows, float64(total))
	}
	for _, path := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		text, _ := os.ReadFile(path)
		if limit, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64); err == nil {
			allows = min(allows, limit)
		}
	}
	return allows
})
