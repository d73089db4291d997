package serve

import (
	"errors"
	"hash/maphash"
	"maps"
	"time"

	"github.com/langkern/langkern/core/classify"
)

// barFactor is how long a request is remembered, as a multiple of the time that its failure took. So a
// client that keeps sending it takes only about a tenth of the classifier's time.
const barFactor = 10

var errBarred = errors.New("a request was not tried again, because its texts have just crashed or hung a plugin twice")

// crashes remembers the requests that crashed or hung a plugin. All other requests wait while one is
// tried, which for a hang is a whole time-out.
type crashes struct {
	seed     maphash.Seed
	requests map[uint64]crash
}

type crash struct {
	// repeated says that it has happened twice. Once may be chance.
	repeated bool
	until    time.Time
}

func newCrashes() crashes { return crashes{seed: maphash.MakeSeed(), requests: map[uint64]crash{}} }

func (c crashes) key(inputs []classify.Input) uint64 {
	var h maphash.Hash
	h.SetSeed(c.seed)
	for _, in := range inputs {
		maphash.WriteComparable(&h, in)
	}
	return h.Sum64()
}

func (c crashes) note(inputs []classify.Input, took time.Duration) {
	key := c.key(inputs)
	_, repeated := c.requests[key]
	c.requests[key] = crash{repeated: repeated, until: time.Now().Add(barFactor * took)}
}

// barred returns an error for a request that is not to be tried.
func (c crashes) barred(inputs []classify.Input) error {
	maps.DeleteFunc(c.requests, func(_ uint64, past crash) bool { return time.Now().After(past.until) })
	if len(c.requests) > 0 && c.requests[c.key(inputs)].repeated {
		return errBarred
	}
	return nil
}
