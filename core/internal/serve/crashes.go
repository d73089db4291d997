package serve

import (
	"errors"
	"hash/maphash"
	"maps"
	"time"

	"github.com/langkern/langkern/core/classify"
)

// blockFactor is how long a crash is remembered, as a multiple of the time that it took. So a client that keeps sending
// the same request takes only about a tenth of the classifier's time.
const blockFactor = 10

var errBlocked = errors.New("a request was not tried again, because its texts have just crashed or hung a plugin twice")

// crashLog remembers the requests that have lately crashed or hung a plugin. It matters because all other requests wait
// while one is tried, which for a hang is a whole timeout. Only the worker uses it, so it needs no lock.
type crashLog struct {
	seed maphash.Seed
	// byRequest is keyed by a hash of the request's inputs.
	byRequest map[uint64]crash
}

type crash struct {
	// repeated says that it has happened twice. Once may be chance.
	repeated bool
	expires  time.Time
}

func newCrashLog() *crashLog {
	return &crashLog{seed: maphash.MakeSeed(), byRequest: map[uint64]crash{}}
}

func (l *crashLog) key(inputs []classify.Input) uint64 {
	var hash maphash.Hash
	hash.SetSeed(l.seed)
	for _, input := range inputs {
		maphash.WriteComparable(&hash, input)
	}
	return hash.Sum64()
}

// add records that a request crashed a plugin, and how much of the worker's time that took.
func (l *crashLog) add(inputs []classify.Input, took time.Duration) {
	key := l.key(inputs)
	_, repeated := l.byRequest[key]
	l.byRequest[key] = crash{repeated: repeated, expires: time.Now().Add(blockFactor * took)}
}

// blocks reports whether a request has crashed twice, so lately that it is not to be tried again.
func (l *crashLog) blocks(inputs []classify.Input) bool {
	maps.DeleteFunc(l.byRequest, func(_ uint64, c crash) bool { return time.Now().After(c.expires) })
	if len(l.byRequest) == 0 {
		return false // This is the usual case, and it saves hashing the texts.
	}
	return l.byRequest[l.key(inputs)].repeated
}
