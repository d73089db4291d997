package host

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"

	"github.com/langkern/langkern/core/internal/cache"
)

// record is a list of named values that is hashed into a key. Each value takes a line such as "plugin 6:openai".
//
// A value is written after its length, so two different lists never give the same bytes. An empty or zero value
// is left out, so that a new field changes no key until it is used.
type record []byte

func (r *record) addText(name, value string) {
	if value != "" {
		*r = fmt.Appendf(*r, "%s %d:%s\n", name, len(value), value)
	}
}

// addList adds a line for each value, even for an empty one.
func (r *record) addList(name string, values ...string) {
	for _, value := range values {
		*r = fmt.Appendf(*r, "%s[] %d:%s\n", name, len(value), value)
	}
}

func (r *record) addUint(name string, value uint64) {
	if value != 0 {
		r.addText(name, strconv.FormatUint(value, 10))
	}
}

func (r *record) addFloat(name string, value float64) {
	if value != 0 {
		r.addText(name, strconv.FormatFloat(value, 'g', -1, 64))
	}
}

func (r *record) addFlag(name string, value bool) {
	if value {
		r.addText(name, "true")
	}
}

func (r record) key() cache.Key { return sha256.Sum256(r) }

// digest is the first half of the key, in hexadecimal.
func (r record) digest() string {
	key := r.key()
	return hex.EncodeToString(key[:len(key)/2])
}
