package runner

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/langkern/langkern/core/dataset"
	"github.com/langkern/langkern/core/identity"
	"github.com/langkern/langkern/core/spec"
	"github.com/langkern/langkern/internal/checksum"
)

// inputs reads each of a sweep's files once, so that a run gets the content that its ID was made from.
type inputs struct {
	// known has what has been worked out so far, as functions that return it.
	known sync.Map
	// supplies, if set, stand in for all files.
	supplies *Supplies

	mu sync.Mutex
	// copies has the path of a copy of each pool, by the pool's own path.
	copies map[string]string
}

func newInputs() *inputs { return &inputs{copies: map[string]string{}} }

// once returns what compute gave when it was first called with that key.
func once[T any](in *inputs, key any, compute func() (T, error)) (T, error) {
	value, _ := in.known.LoadOrStore(key, sync.OnceValues(compute))
	return value.(func() (T, error))()
}

func (in *inputs) data(source spec.Source, task spec.Task, read func() (*dataset.Data, error)) (*dataset.Data, error) {
	if in.supplies != nil {
		if data := in.supplies.Data[source.Key]; data != nil {
			return data, nil
		}
		return nil, fmt.Errorf("the data of %s did not come with the spec", source.Key)
	}
	spellings := []string{string(task.Type)}
	for _, l := range task.Labels {
		spellings = append(spellings, l.Name, l.Value)
	}
	return once(in, fmt.Sprintf("data %s %s %q", source.Key, sourceKey(*source.Source), spellings), read)
}

// sourceKey is the same for two sources that read the same rows in the same way.
func sourceKey(source dataset.Source) []byte {
	key, _ := json.Marshal(source) // strings and numbers always encode
	return key
}

// digest identifies data as it was read.
func (in *inputs) digest(data *dataset.Data) string {
	type key struct{ *dataset.Data }
	digest, _ := once(in, key{data}, func() (string, error) { return identity.Rows(data.Items, data.Values), nil })
	return digest
}

// checksum is that of a file when it was first asked for. For anything but a file that can be read, it
// is the path itself.
func (in *inputs) checksum(path string) string {
	sum, err := once(in, "checksum "+path, func() (string, error) {
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() {
			return path, nil //nolint:nilerr // the option may be no path at all
		}
		return checksum.File(in.copyOf(path))
	})
	if err != nil {
		return path
	}
	return sum
}

// checkUnchanged fails if a file that a plugin reads for itself is no longer the one that the runs
// were named by.
func (in *inputs) checkUnchanged(s spec.Spec) error {
	for _, path := range Files(s) {
		if in.copyOf(path) != path {
			continue
		}
		now, err := checksum.File(path)
		if err == nil && now != in.checksum(path) {
			return fmt.Errorf("%s has changed since this command began; run the command again", path)
		}
	}
	return nil
}

// memberRule may settle what a member of an option's object stands for. Nil leaves the member out.
type memberRule func(key string, value any) (fixed any, settled bool)

// byContent returns an option with each file's path replaced by its checksum. It leaves out the keys
// that say only where a plugin is, how long it may take and what it costs.
func (in *inputs) byContent(value any) any {
	return in.withChecksums(value, func(key string, _ any) (any, bool) {
		return nil, key == "command" || key == "limits" || key == "price"
	})
}

func (in *inputs) withChecksums(value any, rule memberRule) any {
	switch v := value.(type) {
	case map[string]any:
		out := map[string]any{}
		for key, member := range v {
			fixed, settled := rule(key, member)
			if !settled {
				out[key] = in.withChecksums(member, rule)
			} else if fixed != nil {
				out[key] = fixed
			}
		}
		return out
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = in.withChecksums(item, rule)
		}
		return out
	case string:
		if filepath.IsAbs(v) {
			return in.checksum(v)
		}
	}
	return value
}
