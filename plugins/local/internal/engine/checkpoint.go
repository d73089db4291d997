// Package engine runs BERT encoders and Llama-style decoders on the CPU.
//
// Every output is summed in one fixed order, so a text gives the same bits alone, in any batch,
// and whether or not its prefix was computed before.
package engine

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/plugins/local/internal/safetensors"
)

// Files returns the local path of one of a model's files, or an error that wraps [fs.ErrNotExist].
type Files func(name string) (string, error)

func (f Files) read(name string) ([]byte, error) {
	path, err := f(name)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

func (f Files) decode(name string, into any) error {
	data, err := f.read(name)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// optional forgives a file for being absent.
func optional(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// ErrUnsupported marks a model that this engine does not run.
var ErrUnsupported = errors.New("not supported")

// Precision is how a model's linear layers are held.
type Precision string

// The precisions. Float32 keeps the weights as they were stored.
const (
	Float32 Precision = "float32"
	Int8    Precision = "int8"
)

// shape is the part of config.json that encoders and decoders share.
type shape struct {
	Type       string `json:"model_type"`
	Activation string `json:"hidden_act"`
	Vocab      int    `json:"vocab_size"`
	Hidden     int    `json:"hidden_size"`
	Inner      int    `json:"intermediate_size"`
	Layers     int    `json:"num_hidden_layers"`
	Heads      int    `json:"num_attention_heads"`
	Positions  int    `json:"max_position_embeddings"`
}

func (s shape) check(role, modelType, activation string) error {
	if s.Type != modelType || s.Activation != activation {
		return fmt.Errorf("%w: %s needs model_type %q with hidden_act %q, and config.json has %q with %q", ErrUnsupported, role, modelType, activation, s.Type, s.Activation)
	}
	if min(s.Vocab, s.Hidden, s.Inner, s.Layers, s.Heads) < 1 || s.Positions < 3 {
		return errors.New("config.json lacks one of the model's sizes")
	}
	return nil
}

// checkpoint reads weights. It keeps its first error, and returns nil from then on.
type checkpoint struct {
	precision Precision
	tensors   map[string]safetensors.Tensor
	open      []*os.File
	err       error
	// packing holds the copies that fill the layers, which finish runs on all cores.
	packing []func() error
}

func openCheckpoint(files Files, precision Precision) *checkpoint {
	c := &checkpoint{precision: precision, tensors: map[string]safetensors.Tensor{}}
	if c.err = c.add(files, "model.safetensors"); !errors.Is(c.err, fs.ErrNotExist) {
		return c
	}
	var index struct {
		Shards map[string]string `json:"weight_map"`
	}
	if c.err = files.decode("model.safetensors.index.json", &index); errors.Is(c.err, fs.ErrNotExist) {
		c.err = fmt.Errorf("%w: it has no weights in the safetensors format", ErrUnsupported)
	}
	for _, name := range slices.Compact(slices.Sorted(maps.Values(index.Shards))) {
		if c.err == nil {
			c.err = c.add(files, name)
		}
	}
	return c
}

func (c *checkpoint) add(files Files, name string) error {
	path, err := files(name)
	if err != nil {
		return err
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	c.open = append(c.open, f)
	info, err := f.Stat()
	if err != nil {
		return err
	}
	tensors, err := safetensors.Read(f, info.Size())
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for name, t := range tensors {
		// A checkpoint with a head prefixes the body's names, and early BERTs use Greek letters.
		name = strings.TrimPrefix(strings.TrimPrefix(name, "bert."), "model.")
		c.tensors[strings.NewReplacer(".gamma", ".weight", ".beta", ".bias").Replace(name)] = t
	}
	return nil
}

func (c *checkpoint) tensor(name string, shape ...int) safetensors.Tensor {
	t, ok := c.tensors[name]
	if !ok {
		c.err = cmp.Or(c.err, fmt.Errorf("the weights have no tensor %s", name))
	} else if err := t.Check(shape...); err != nil {
		c.err = cmp.Or(c.err, fmt.Errorf("tensor %s: %w", name, err))
	}
	return t
}

func (c *checkpoint) vector(name string, n int) []float32 {
	t := c.tensor(name, n)
	if c.err != nil {
		return nil
	}
	out := make([]float32, n)
	c.err = t.EachRow(n, numeric.Float32, func(_ int, raw []byte) {
		for i := range out {
			out[i] = math.Float32frombits(binary.LittleEndian.Uint32(raw[4*i:]))
		}
	})
	return out
}

// part is one of the layers that linear stacks.
type part struct {
	name    string
	outputs int
}

// linear reads layers that share their input as one, with the biases of those that have them.
func (c *checkpoint) linear(inputs int, parts ...part) *numeric.Weights {
	return c.weights(c.precision, inputs, parts...)
}

// table reads a layer whose rows are only looked up, so that rounding them would gain no time.
func (c *checkpoint) table(inputs int, p part) *numeric.Weights { return c.weights(Float32, inputs, p) }

func (c *checkpoint) weights(precision Precision, inputs int, parts ...part) *numeric.Weights {
	outputs, format := 0, numeric.BFloat16
	tensors := make([]safetensors.Tensor, len(parts))
	for i, p := range parts {
		if tensors[i] = c.tensor(p.name+".weight", p.outputs, inputs); tensors[i].Format() == numeric.Float32 {
			format = numeric.Float32
		}
		outputs += p.outputs
	}
	if c.err != nil {
		return nil
	}
	held := format
	if precision == Int8 {
		held, format = numeric.Int8, numeric.Float32
	}
	w := numeric.NewWeights(outputs, inputs, held)
	firsts := make([]int, len(parts)+1)
	for i, p := range parts {
		if _, ok := c.tensors[p.name+".bias"]; ok {
			copy(w.Bias()[firsts[i]:], c.vector(p.name+".bias", p.outputs))
		}
		firsts[i+1] = firsts[i] + p.outputs
	}
	c.packing = append(c.packing, func() (err error) {
		for i, t := range tensors {
			err = errors.Join(err, t.EachRow(inputs, format, func(row int, raw []byte) { w.SetRow(firsts[i]+row, raw) }))
		}
		return err
	})
	return w
}

// finish fills the layers and closes the files.
func (c *checkpoint) finish() error {
	if c.err == nil {
		errs := make([]error, len(c.packing))
		numeric.Parallel(len(errs), func(i int) { errs[i] = c.packing[i]() })
		c.err = cmp.Or(errs...)
	}
	for _, f := range c.open {
		_ = f.Close()
	}
	return c.err
}
