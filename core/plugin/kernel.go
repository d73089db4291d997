package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"maps"

	"github.com/invopop/jsonschema"

	"github.com/langkern/langkern/core/numeric"
)

// Kernel computes blocks of a Gram matrix.
type Kernel interface {
	Gram(ctx context.Context, block Block) ([][]float64, error)
}

// Block asks for k(Rows[i], Columns[j]). With Triangle, row i goes on with k(Rows[i], Rows[j]) for
// j ≤ i: the rows that a Gram matrix of Columns gains when Rows join it.
type Block struct {
	Rows, Columns []Point
	Triangle      bool
}

// Width returns the number of values in row i.
func (b Block) Width(i int) int {
	if b.Triangle {
		return len(b.Columns) + i + 1
	}
	return len(b.Columns)
}

// KernelFunc makes a [Kernel] of a function of two points, which it calls on all cores.
type KernelFunc func(a, b Point) float64

// Gram implements [Kernel].
func (k KernelFunc) Gram(ctx context.Context, b Block) ([][]float64, error) {
	others := append(b.Columns[:len(b.Columns):len(b.Columns)], b.Rows...)
	out := make([][]float64, len(b.Rows))
	numeric.Parallel(len(b.Rows), func(i int) {
		if ctx.Err() == nil {
			out[i] = convert(others[:b.Width(i)], func(other Point) float64 { return k(b.Rows[i], other) })
		}
	})
	return out, ctx.Err()
}

// Mapper is a kernel that is the dot product of features, which it can give. A [FeatureSolver] then
// gets those, and no Gram matrix is formed.
type Mapper interface {
	Kernel
	Map(ctx context.Context, points []Point) ([][]float32, error)
}

// Stationary is a kernel of the form k(a, b) = k(0, 0)·E cos(ω·(a − b)), which random Fourier
// features can approximate. Frequencies draws count vectors ω of the given width.
type Stationary interface {
	Kernel
	Frequencies(ctx context.Context, count, width int, seed uint64) ([][]float32, error)
}

// NestedKernel is an option that is itself a kernel, written as in a spec: plugin, and its options
// beside that. The core checks it against its own plugin's schema.
type NestedKernel map[string]any

// JSONSchema implements the schema generator's interface.
func (NestedKernel) JSONSchema() *jsonschema.Schema {
	s := &jsonschema.Schema{Type: "object", Comments: string(KindKernel), Required: []string{"plugin"}, Properties: jsonschema.NewProperties()}
	s.Properties.Set("plugin", &jsonschema.Schema{Type: "string"})
	return s
}

// UnmarshalJSON replaces a default whole, where a plain map would keep its options.
func (n *NestedKernel) UnmarshalJSON(data []byte) error {
	*n = nil
	return json.Unmarshal(data, (*map[string]any)(n))
}

// Open opens the kernel with its fitted state, if any, and fills in its defaults. key is where it
// stands among the caller's options.
func (n NestedKernel) Open(ctx context.Context, core Core, key string, state []byte) (*Remote, error) {
	name, _ := n["plugin"].(string)
	own := maps.Clone(n)
	delete(own, "plugin")
	options, err := json.Marshal(own)
	if err != nil {
		return nil, err
	}
	kernel, err := core.Open(ctx, KindKernel, name, options, state)
	if option, ok := errors.AsType[*OptionError](err); ok {
		return nil, Invalid(key+"."+option.Option, "%s", option.Message)
	} else if err != nil {
		return nil, err
	}
	return kernel, json.Unmarshal(kernel.Options(), (*map[string]any)(&n))
}
