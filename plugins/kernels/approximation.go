package kernels

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"slices"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
)

type approximation struct {
	Kernel plugin.NestedKernel `json:"kernel"`
	Rank   int                 `json:"rank" jsonschema:"minimum=1,maximum=16384" jsonschema_description:"The number of features"`
}

// toFit returns the approximation before it is fitted. finish gets the fitted inner kernel, and its state.
func (o approximation) toFit(env plugin.Env, inner *plugin.Remote, finish func(ctx context.Context, inner *plugin.Remote, state []byte, points []plugin.Point) (any, error)) plugin.Kernel {
	return unfitted{plugin.Traits{Fits: true, Maps: true}, func(ctx context.Context, points []plugin.Point) (any, error) {
		state, err := stateOf(ctx, inner, points)
		if err != nil {
			return nil, err
		}
		fitted, err := o.Kernel.Open(ctx, env.Core, "kernel", state)
		if err == nil {
			_, err = fitted.Load(ctx, func(plugin.Progress) {})
		}
		if err != nil {
			return nil, err
		}
		return finish(ctx, fitted, state, points)
	}}
}

// mapped is a kernel that is given by its features.
type mapped func(ctx context.Context, points []plugin.Point) ([][]float32, error)

func (m mapped) Map(ctx context.Context, points []plugin.Point) ([][]float32, error) {
	return m(ctx, points)
}

func (m mapped) Gram(ctx context.Context, b plugin.Block) ([][]float64, error) {
	features, err := m(ctx, slices.Concat(b.Columns, b.Rows))
	if err != nil {
		return nil, err
	}
	return prepared(b, features, numeric.Dot), nil
}

// packed is a vector that JSON holds as little-endian float32 in base64.
type packed []float32

func (p packed) MarshalJSON() ([]byte, error) {
	data, err := binary.Append(nil, binary.LittleEndian, []float32(p))
	if err != nil {
		return nil, err
	}
	return json.Marshal(data)
}

func (p *packed) UnmarshalJSON(text []byte) error {
	var data []byte
	unreadable := json.Unmarshal(text, &data)
	*p = make(packed, len(data)/4)
	_, err := binary.Decode(data, binary.LittleEndian, []float32(*p))
	return errors.Join(unreadable, err)
}
