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

// bytesPerPair is what an exact method needs for each of its n² kernel values: the core's triangle,
// the solver's matrix, its working copy, and the room that a garbage collector takes.
const bytesPerPair = 32

// MemoryError says that an exact method would not fit.
type MemoryError struct {
	Points       int
	Need, Allows float64
}

func (e *MemoryError) Error() string {
	return fmt.Sprintf("an exact kernel on %d points needs about %.1f GB of memory, and there are %.1f GB; "+
		"set solver.plugin to falkon, or kernel.plugin to nystrom or fourier, whose memory grows only as the points do",
		e.Points, e.Need/1e9, e.Allows/1e9)
}

// CheckMemory reports whether the Gram matrices of some points under some kernels would fit.
func CheckMemory(points, kernels int) error {
	if need, allows := bytesPerPair*float64(kernels)*float64(points)*float64(points), allowedBytes(); need > allows {
		return &MemoryError{points, need, allows}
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
