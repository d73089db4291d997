package cluster

import (
	"testing"
	"time"

	"github.com/langkern/langkern/internal/check"
)

func TestHeartbeatsAreAsRareAsTheTimeoutAndCancellationAllow(t *testing.T) {
	for timeout, want := range map[time.Duration]time.Duration{
		2 * time.Second:  time.Second,
		12 * time.Second: 2 * time.Second,
		time.Minute:      10 * time.Second,
		time.Hour:        10 * time.Second,
	} {
		check.Equal(t, "the interval for a timeout of "+timeout.String(), heartbeatInterval(timeout), want)
	}
}
