package nn

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/langkern/langkern/internal/linalg"
	"github.com/langkern/langkern/plugins/local/internal/modelfile"
	"github.com/langkern/langkern/plugins/local/internal/safetensors"
)

// Checkpoint reads a model's weights from its safetensors files.
//
// Most of its methods return no errors, so that a model's layers can be listed plainly. It keeps the first error
// instead, and returns nil from then on. The caller must end with [Checkpoint.Fill], or with
// [Checkpoint.Check] and [Checkpoint.Close].
type Checkpoint struct {
	precision Precision
	tensors   map[string]safetensors.Tensor
	// used has the names of the tensors that were read, or that were skipped on purpose.
	used  map[string]bool
	files []*os.File
	// pending has a function for each layer, which copies its weights from the files.
	pending []func() error
	err     error
}

// OpenCheckpoint opens the weights in one of a model's folders. Those of the network itself are in ".".
func OpenCheckpoint(files modelfile.Files, folder string, precision Precision) *Checkpoint {
	c := &Checkpoint{precision: precision, tensors: map[string]safetensors.Tensor{}, used: map[string]bool{}}
	inFolder := func(name string) (string, error) { return files(path.Join(folder, name)) }
	c.err = c.openFile(inFolder, "model.safetensors")
	if errors.Is(c.err, fs.ErrNotExist) {
		c.err = c.openShards(inFolder)
	}
	return c
}

// openShards opens a checkpoint that is split over several files.
func (c *Checkpoint) openShards(files modelfile.Files) error {
	var index struct {
		FileOfTensor map[string]string `json:"weight_map"`
	}
	err := files.ReadJSON("model.safetensors.index.json", &index)
	if errors.Is(err, fs.ErrNotExist) {
		return modelfile.Unsupported("a model with no weights in the safetensors format")
	}
	if err != nil {
		return err
	}

	names := slices.Sorted(maps.Values(index.FileOfTensor))
	for _, name := range slices.Compact(names) {
		if err := c.openFile(files, name); err != nil {
			return err
		}
	}
	return nil
}

func (c *Checkpoint) openFile(files modelfile.Files, name string) error {
	file, err := files(name)
	if err != nil {
		return err
	}
	f, err := os.Open(file)
	if err != nil {
		return err
	}
	c.files = append(c.files, f)

	info, err := f.Stat()
	if err != nil {
		return err
	}
	tensors, err := safetensors.Read(f, info.Size())
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	for name, t := range tensors {
		c.tensors[oldNormNames.Replace(name)] = t
	}
	return nil
}

// oldNormNames gives the usual names to a LayerNorm's parameters, which early BERT checkpoints call gamma and beta.
var oldNormNames = strings.NewReplacer(".gamma", ".weight", ".beta", ".bias")

// TrimPrefix gives the tensors the names that they have in a model without a head. A checkpoint with a head, such as
// that for a language model, puts a prefix such as "bert." before the other names.
func (c *Checkpoint) TrimPrefix(prefix string) {
	trimmed := map[string]safetensors.Tensor{}
	for name, t := range c.tensors {
		trimmed[strings.TrimPrefix(name, prefix)] = t
	}
	c.tensors = trimmed
}

// Skip allows the tensors whose names have one of these prefixes to go unread.
func (c *Checkpoint) Skip(prefixes ...string) {
	for name := range c.tensors {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			c.used[name] = true
		}
	}
}

// Has reports whether there is a tensor of this name.
func (c *Checkpoint) Has(name string) bool {
	_, found := c.tensors[name]
	return found
}

// fail keeps an error, unless there is an earlier one.
func (c *Checkpoint) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

// tensor looks a tensor up, and checks its shape.
func (c *Checkpoint) tensor(name string, shape ...int) safetensors.Tensor {
	t, ok := c.tensors[name]
	c.used[name] = true
	if !ok {
		c.fail(fmt.Errorf("the weights have no tensor %s", name))
	} else if err := t.Check(shape...); err != nil {
		c.fail(fmt.Errorf("tensor %s: %w", name, err))
	}
	return t
}

// Vector reads a whole tensor, one row after another.
func (c *Checkpoint) Vector(name string, shape ...int) []float32 {
	t := c.tensor(name, shape...)
	if c.err != nil {
		return nil
	}
	cols := shape[len(shape)-1]
	var out []float32
	c.err = t.EachRow(cols, linalg.Float32, func(row int, raw []byte) {
		out = append(out, make([]float32, cols)...)
		linalg.DecodeFloats(out[row*cols:], raw)
	})
	return out
}

// LayerNorm reads name.weight, and name.bias if there is one.
func (c *Checkpoint) LayerNorm(name string, size int) *LayerNorm {
	norm := &LayerNorm{weight: c.Vector(name+".weight", size)}
	norm.bias = make([]float32, len(norm.weight))
	if c.Has(name + ".bias") {
		norm.bias = c.Vector(name+".bias", size)
	}
	return norm
}

// Linear reads name.weight, of the shape [outputs, inputs], and name.bias if there is one.
func (c *Checkpoint) Linear(name string, outputs, inputs int) *linalg.Linear {
	return c.FusedLinear(inputs, Projection{name, outputs})
}

// Projection names one of the layers that [Checkpoint.FusedLinear] joins.
type Projection struct {
	Name    string
	Outputs int
}

// Embedding reads a table whose rows are only looked up. It is never rounded to 8 bits, which would save no time.
func (c *Checkpoint) Embedding(name string, rows, cols int) *safetensors.Table {
	t := c.tensor(name+".weight", rows, cols)
	if c.err != nil {
		return nil
	}
	table := safetensors.NewTable(t)
	c.pending = append(c.pending, table.Fill)
	return table
}

// FusedLinear reads several layers that take the same input as one layer, whose output is theirs end to end. It reads
// the bias at once, and leaves the weights for [Checkpoint.Fill].
func (c *Checkpoint) FusedLinear(inputs int, parts ...Projection) *linalg.Linear {
	tensors := make([]safetensors.Tensor, len(parts))
	// Part i has the outputs from starts[i] up to starts[i+1].
	starts := make([]int, len(parts)+1)
	for i, p := range parts {
		tensors[i] = c.tensor(p.Name+".weight", p.Outputs, inputs)
		starts[i+1] = starts[i] + p.Outputs
	}
	if c.err != nil {
		return nil
	}

	readAs, storeAs := chooseFormats(c.precision, tensors)
	layer := linalg.NewLinear(starts[len(parts)], inputs, storeAs)
	for i, p := range parts {
		if c.Has(p.Name + ".bias") {
			copy(layer.Bias()[starts[i]:], c.Vector(p.Name+".bias", p.Outputs))
		}
	}

	c.pending = append(c.pending, func() error {
		var errs error
		for i, t := range tensors {
			err := t.EachRow(inputs, readAs, func(row int, raw []byte) { layer.SetRow(starts[i]+row, raw) })
			errs = errors.Join(errs, err)
		}
		return errs
	})
	return layer
}

// chooseFormats returns the format in which to read a layer's tensors, and that in which the layer keeps them.
// It keeps bfloat16 only if all the tensors have that type.
func chooseFormats(precision Precision, tensors []safetensors.Tensor) (readAs, storeAs linalg.Format) {
	switch precision {
	case Int8:
		return linalg.Float32, linalg.Int8
	case W8A8:
		return linalg.Float32, linalg.W8A8
	}
	for _, t := range tensors {
		if t.Format() == linalg.Float32 {
			return linalg.Float32, linalg.Float32
		}
	}
	return linalg.BFloat16, linalg.BFloat16
}

// Check returns the first error. A tensor that was neither read nor skipped is an error too, since the model would
// compute something else with it.
func (c *Checkpoint) Check() error {
	for _, name := range slices.Sorted(maps.Keys(c.tensors)) {
		if !c.used[name] {
			c.fail(modelfile.Unsupported("the tensor %s", name))
		}
	}
	return c.err
}

// Fill makes the checks of [Checkpoint.Check], copies the weights into the layers on all cores, and closes the files.
func (c *Checkpoint) Fill() error {
	defer c.Close()
	if err := c.Check(); err != nil {
		return err
	}
	errs := make([]error, len(c.pending))
	linalg.Parallel(len(errs), func(i int) { errs[i] = c.pending[i]() })
	if err := cmp.Or(errs...); err != nil {
		return fmt.Errorf("reading the weights: %w", err)
	}
	return nil
}

// Close closes the files. Layers that have not been filled cannot be used.
func (c *Checkpoint) Close() {
	for _, f := range c.files {
		_ = f.Close()
	}
}
