package runner

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/langkern/langkern/core/dataset"
	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/spec"
)

// inputs reads each of a sweep's files once, so that a run gets the content that its id was made from.
type inputs struct {
	mu        sync.Mutex
	read      map[string]*dataset.Data
	checksums map[string]string
	// supplies, if set, stand in for all files.
	supplies *Supplies
}

func newInputs() *inputs {
	return &inputs{read: map[string]*dataset.Data{}, checksums: map[string]string{}}
}

func (in *inputs) data(source spec.Source, task spec.Task, read func() (*dataset.Data, error)) (_ *dataset.Data, err error) {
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
	key := fmt.Sprintf("%s %#v %q", source.Key, *source.Source, spellings)
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.read[key] == nil {
		in.read[key], err = read()
	}
	return in.read[key], err
}

// byContent returns a plugin's option with any file's path replaced by its checksum, and without the
// keys that change only how long a run takes or what it is said to cost.
func (in *inputs) byContent(value any) any {
	switch v := value.(type) {
	case map[string]any:
		out := map[string]any{}
		for key, member := range v {
			if key == "command" {
				out[key] = member // its program's checksum is among the revisions
			} else if key != "limits" && key != "price" {
				out[key] = in.byContent(member)
			}
		}
		return out
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = in.byContent(item)
		}
		return out
	case string:
		if filepath.IsAbs(v) {
			return in.checksum(v)
		}
	}
	return value
}

// checksum returns the path itself for anything but a file that can be read.
func (in *inputs) checksum(path string) string {
	in.mu.Lock()
	defer in.mu.Unlock()
	if sum, known := in.checksums[path]; known {
		return sum
	}
	in.checksums[path] = path
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return path
	}
	if sum, err := host.Checksum(path); err == nil {
		in.checksums[path] = sum
	}
	return in.checksums[path]
}

// RunID names a repeat by all that decides its result. A file counts by its content, not its path.
func (p *Plan) RunID(repeat int) (string, error) {
	s := p.Spec.Repeat(repeat)
	byContent := func(key string, source *dataset.Source) *dataset.Source {
		if p.Data[key] == nil {
			return nil
		}
		same := *source
		same.File = p.Data[key].SHA256
		return &same
	}
	_ = s.EachComponent(func(_ string, _ plugin.Kind, c *spec.Component) error {
		c.Options = p.inputs.byContent(c.Options).(map[string]any)
		return nil
	})
	s.Name, s.Task.Name = "", ""
	s.Task.Eval, s.Task.Train = byContent(spec.EvalKey, s.Task.Eval), byContent(spec.TrainKey, s.Task.Train)
	s.Seeds.First.From = byContent(spec.FirstKey, s.Seeds.First.From)
	content, err := json.Marshal(s)
	if err != nil {
		return "", fmt.Errorf("naming the run: %w", err)
	}
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:6]), nil
}
