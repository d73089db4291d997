package engine

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/langkern/langkern/internal/linalg"
	"github.com/langkern/langkern/plugins/local/internal/safetensors"
)

// checkpoint reads a model's weights from its safetensors files.
//
// Its methods return no errors, so that a model's layers can be listed plainly. It keeps the first error instead, and
// returns nil from then on. The caller must end with [checkpoint.finish], which fills the layers and reports the error.
type checkpoint struct {
	precision Precision
	tensors   map[string]safetensors.Tensor
	files     []*os.File
	// pending has a function for each layer, which copies its weights from the files.
	pending []func() error
	err     error
}

func openCheckpoint(files Files, precision Precision) *checkpoint {
	c := &checkpoint{precision: precision, tensors: map[string]safetensors.Tensor{}}
	c.err = c.openFile(files, "model.safetensors")
	if errors.Is(c.err, fs.ErrNotExist) {
		c.err = c.openShards(files)
	}
	return c
}

// openShards opens a checkpoint that is split over several files.
func (c *checkpoint) openShards(files Files) error {
	var index struct {
		FileOfTensor map[string]string `json:"weight_map"`
	}
	err := files.readJSON("model.safetensors.index.json", &index)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: it has no weights in the safetensors format", ErrUnsupported)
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

func (c *checkpoint) openFile(files Files, name string) error {
	path, err := files(name)
	if err != nil {
		return err
	}
	f, err := os.Open(path)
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
		return fmt.Errorf("%s: %w", path, err)
	}
	for name, t := range tensors {
		c.tensors[canonicalName(name)] = t
	}
	return nil
}

// oldNormNames gives the usual names to a LayerNorm's parameters, which early BERT checkpoints call gamma and beta.
var oldNormNames = strings.NewReplacer(".gamma", ".weight", ".beta", ".bias")

// canonicalName returns the name that a tensor has in a model without a head. A checkpoint with a head, such as that
// for a language model, puts "bert." or "model." before the other names.
func canonicalName(name string) string {
	name = strings.TrimPrefix(name, "bert.")
	name = strings.TrimPrefix(name, "model.")
	return oldNormNames.Replace(name)
}

// fail keeps an error, unless there is an earlier one.
func (c *checkpoint) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

// tensor looks a tensor up, and checks its shape.
func (c *checkpoint) tensor(name string, shape ...int) safetensors.Tensor {
	t, ok := c.tensors[name]
	if !ok {
		c.fail(fmt.Errorf("the weights have no tensor %s", name))
	} else if err := t.Check(shape...); err != nil {
		c.fail(fmt.Errorf("tensor %s: %w", name, err))
	}
	return t
}

// vector reads a tensor of the shape [n].
func (c *checkpoint) vector(name string, n int) []float32 {
	t := c.tensor(name, n)
	if c.err != nil {
		return nil
	}
	out := make([]float32, n)
	c.err = t.EachRow(n, linalg.Float32, func(_ int, raw []byte) {
		for i := range out {
			out[i] = math.Float32frombits(binary.LittleEndian.Uint32(raw[4*i:]))
		}
	})
	return out
}

// linear reads name.weight, of the shape [outputs, inputs], and name.bias if there is one.
func (c *checkpoint) linear(name string, outputs, inputs int) *linalg.Linear {
	return c.readLayer(c.precision, inputs, projection{name, outputs})
}

// projection names one of the layers that [checkpoint.fusedLinear] joins.
type projection struct {
	name    string
	outputs int
}

// fusedLinear reads several layers that take the same input as one layer, whose output is theirs end to end.
func (c *checkpoint) fusedLinear(inputs int, parts ...projection) *linalg.Linear {
	return c.readLayer(c.precision, inputs, parts...)
}

// embedding reads a table whose rows are only looked up. It is never rounded to int8, which would save no time.
func (c *checkpoint) embedding(name string, rows, cols int) *linalg.Linear {
	return c.readLayer(Float32, cols, projection{name, rows})
}

// readLayer returns a layer that has its bias, and leaves its weights for [checkpoint.finish] to fill in.
func (c *checkpoint) readLayer(precision Precision, inputs int, parts ...projection) *linalg.Linear {
	tensors := make([]safetensors.Tensor, len(parts))
	// Part i has the outputs from starts[i] up to starts[i+1].
	starts := make([]int, len(parts)+1)
	for i, p := range parts {
		tensors[i] = c.tensor(p.name+".weight", p.outputs, inputs)
		starts[i+1] = starts[i] + p.outputs
	}
	if c.err != nil {
		return nil
	}

	readAs, storeAs := chooseFormats(precision, tensors)
	layer := linalg.NewLinear(starts[len(parts)], inputs, storeAs)
	for i, p := range parts {
		if _, ok := c.tensors[p.name+".bias"]; ok {
			copy(layer.Bias()[starts[i]:], c.vector(p.name+".bias", p.outputs))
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
	if precision == Int8 {
		return linalg.Float32, linalg.Int8
	}
	for _, t := range tensors {
		if t.Format() == linalg.Float32 {
			return linalg.Float32, linalg.Float32
		}
	}
	return linalg.BFloat16, linalg.BFloat16
}

// finish fills the layers on all cores, closes the files and returns the first error.
func (c *checkpoint) finish() error {
	if c.err == nil {
		errs := make([]error, len(c.pending))
		linalg.Parallel(len(errs), func(i int) { errs[i] = c.pending[i]() })
		c.err = cmp.Or(errs...)
	}
	for _, f := range c.files {
		_ = f.Close()
	}
	return c.err
}
