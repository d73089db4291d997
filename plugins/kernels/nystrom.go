package kernels

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/random"
)

// redundant is the share of k(z, z) that a landmark must add to those before it.
const redundant = 1e-8

type nystromState struct {
	Kernel    []byte     `json:"kernel"`
	Landmarks []landmark `json:"landmarks"`
}

type landmark struct {
	Text   string `json:"text,omitempty"`
	Text2  string `json:"text2,omitempty"`
	Vector packed `json:"vector"`
}

// nystrom has the features L⁻¹·k(landmarks, x), where L·Lᵀ is the landmarks' Gram matrix.
type nystrom struct {
	mapped
	inner     *plugin.Remote
	landmarks []plugin.Point
	factor    [][]float64
}

func openNystrom(ctx context.Context, env plugin.Env, o approximation) (plugin.Kernel, error) {
	var state nystromState
	if err := json.Unmarshal(env.State, &state); err != nil && len(env.State) > 0 {
		return nil, fmt.Errorf("fitted state: %w", err)
	}
	inner, err := o.Kernel.Open(ctx, env.Core, "kernel", state.Kernel)
	if err != nil {
		return nil, err
	}
	if len(env.State) == 0 {
		return o.toFit(env, inner, func(ctx context.Context, inner *plugin.Remote, state []byte, points []plugin.Point) (any, error) {
			var drawn []plugin.Point
			for _, i := range random.New(env.Task.Seed, "landmarks").Perm(len(points))[:min(o.Rank, len(points))] {
				drawn = append(drawn, points[i])
			}
			landmarks, err := independent(ctx, inner, drawn)
			return nystromState{state, landmarks}, err
		}), nil
	}
	n := &nystrom{inner: inner}
	for _, l := range state.Landmarks {
		n.landmarks = append(n.landmarks, plugin.Point{Item: plugin.Item{Text: l.Text, Text2: l.Text2}, Vector: l.Vector})
	}
	n.mapped = n.features
	return n, nil
}

// independent orders the points by how much each adds to those before it, and drops the ones that
// add nothing, such as duplicates. This is a Cholesky factorisation with pivoting.
func independent(ctx context.Context, kernel plugin.Kernel, points []plugin.Point) (out []landmark, _ error) {
	gram, err := kernel.Gram(ctx, plugin.Block{Rows: points, Triangle: true})
	if err != nil {
		return nil, err
	}
	left, factor := make([]float64, len(points)), make([][]float64, len(points))
	for i := range points {
		left[i] = gram[i][i]
	}
	for floor := redundant * floats.Max(left); floats.Max(left) > max(floor, 0) && ctx.Err() == nil; {
		next := floats.MaxIdx(left)
		pivot, row := math.Sqrt(left[next]), factor[next]
		left[next], out = 0, append(out, landmark{points[next].Text, points[next].Text2, points[next].Vector})
		for i := range points {
			if left[i] > floor {
				value := (gram[max(i, next)][min(i, next)] - floats.Dot(factor[i], row)) / pivot
				factor[i], left[i] = append(factor[i], value), left[i]-value*value
			}
		}
	}
	if len(out) == 0 {
		return nil, errors.New("the inner kernel is 0 on every landmark")
	}
	return out, ctx.Err()
}

func (n *nystrom) Load(ctx context.Context, report func(plugin.Progress)) (_ plugin.Revision, err error) {
	if _, err := n.inner.Load(ctx, report); err != nil {
		return plugin.Revision{}, err
	}
	n.factor, err = n.inner.Gram(ctx, plugin.Block{Rows: n.landmarks, Triangle: true})
	for i, row := range n.factor {
		n.substitute(row[:i])
		if row[i] = math.Sqrt(row[i] - floats.Dot(row[:i], row[:i])); !(row[i] > 0) {
			return plugin.Revision{}, errors.New("the inner kernel is no longer positive definite on the landmarks")
		}
	}
	return plugin.Revision{}, err
}

// substitute replaces k by L⁻¹k.
func (n *nystrom) substitute(k []float64) {
	for i := range k {
		k[i] = (k[i] - floats.Dot(n.factor[i][:i], k[:i])) / n.factor[i][i]
	}
}

func (n *nystrom) features(ctx context.Context, points []plugin.Point) ([][]float32, error) {
	rows, err := n.inner.Gram(ctx, plugin.Block{Rows: points, Columns: n.landmarks})
	out := make([][]float32, len(rows))
	numeric.Parallel(len(rows), func(i int) {
		n.substitute(rows[i])
		out[i] = numeric.Narrow(rows[i])
	})
	return out, err
}
