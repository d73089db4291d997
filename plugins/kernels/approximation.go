package kernels

// This file has what nystrom and fourier share. Both approximate an inner kernel by a feature map.

import (
	"context"
	"encoding/binary"
	"encoding/json"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/linalg"
)

// approximation is the options of nystrom and fourier.
type approximation struct {
	Kernel plugin.NestedKernel `json:"kernel"`
	Rank   int                 `json:"rank" jsonschema:"minimum=1,maximum=16384" jsonschema_description:"The number of features"`
}

// approximationTraits are those of either kernel before it is fitted.
var approximationTraits = plugin.KernelTraits{Fits: true, Maps: true}

// openInner opens the inner kernel, with its fitted state or with nil.
func (o approximation) openInner(ctx context.Context, env plugin.Env, state []byte) (plugin.RemoteKernel, error) {
	return o.Kernel.Open(ctx, env.Core, "kernel", state)
}

// fitInner fits the inner kernel to points. It returns the fitted kernel, ready for use, and its state.
func (o approximation) fitInner(
	ctx context.Context, env plugin.Env, inner plugin.RemoteKernel, points []plugin.Point,
) (plugin.RemoteKernel, []byte, error) {
	state, err := fitNested(ctx, inner, points)
	if err != nil {
		return nil, nil, err
	}
	fitted, err := o.openInner(ctx, env, state)
	if err != nil {
		return nil, nil, err
	}
	if _, err := fitted.Load(ctx, func(plugin.Progress) {}); err != nil {
		return nil, nil, err
	}
	return fitted, state, nil
}

// featureMap is a kernel that is given by its features φ, as k(a, b) = φ(a)·φ(b).
type featureMap func(ctx context.Context, points []plugin.Point) ([][]float32, error)

func (m featureMap) Map(ctx context.Context, points []plugin.Point) ([][]float32, error) {
	return m(ctx, points)
}

func (m featureMap) Gram(ctx context.Context, b plugin.Block) ([][]float64, error) {
	features, err := m(ctx, blockPoints(b))
	if err != nil {
		return nil, err
	}
	return pairwise(b, features, linalg.Dot), nil
}

// packedVector is a vector that JSON holds as little-endian float32 in base64, which is short and exact.
type packedVector []float32

func (v packedVector) MarshalJSON() ([]byte, error) {
	data, err := binary.Append(nil, binary.LittleEndian, []float32(v))
	if err != nil {
		return nil, err
	}
	return json.Marshal(data)
}

func (v *packedVector) UnmarshalJSON(text []byte) error {
	var data []byte
	if err := json.Unmarshal(text, &data); err != nil {
		return err
	}
	*v = make(packedVector, len(data)/4)
	_, err := binary.Decode(data, binary.LittleEndian, []float32(*v))
	return err
}
