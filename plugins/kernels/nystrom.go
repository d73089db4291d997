package kernels

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/linalg"
	"github.com/langkern/langkern/internal/random"
)

// nystrom approximates any kernel by Nyström's method. It takes some training points as landmarks, and gives a
// point x the features L⁻¹·k(landmarks, x), where L·Lᵀ is the landmarks' Gram matrix.
type nystrom struct {
	featureMap
	inner     plugin.RemoteKernel
	landmarks []plugin.Point
	// cholesky has the rows of the lower triangle L. Load computes it.
	cholesky [][]float64
}

// nystromState is the fitted state.
type nystromState struct {
	// Kernel is the inner kernel's fitted state.
	Kernel    []byte     `json:"kernel"`
	Landmarks []landmark `json:"landmarks"`
}

type landmark struct {
	Text   string       `json:"text,omitempty"`
	Text2  string       `json:"text2,omitempty"`
	Vector packedVector `json:"vector"`
}

func openNystrom(ctx context.Context, env plugin.Env, o approximation) (plugin.Kernel, error) {
	if len(env.State) == 0 {
		return openUnfittedNystrom(ctx, env, o)
	}
	var state nystromState
	if err := decodeState(env.State, &state); err != nil {
		return nil, err
	}
	inner, err := o.openInner(ctx, env, state.Kernel)
	if err != nil {
		return nil, err
	}
	n := &nystrom{inner: inner}
	n.featureMap = n.features
	for _, l := range state.Landmarks {
		item := plugin.Item{Text: l.Text, Text2: l.Text2}
		n.landmarks = append(n.landmarks, plugin.Point{Item: item, Vector: l.Vector})
	}
	return n, nil
}

func openUnfittedNystrom(ctx context.Context, env plugin.Env, o approximation) (plugin.Kernel, error) {
	inner, err := o.openInner(ctx, env, nil)
	if err != nil {
		return nil, err
	}
	fit := func(ctx context.Context, points []plugin.Point) (any, error) {
		fitted, innerState, err := o.fitInner(ctx, env, inner, points)
		if err != nil {
			return nil, err
		}
		var candidates []plugin.Point
		shuffled := random.New(env.Task.Seed, "landmarks").Perm(len(points))
		for _, i := range shuffled[:min(o.Rank, len(points))] {
			candidates = append(candidates, points[i])
		}
		landmarks, err := selectLandmarks(ctx, fitted, candidates)
		return nystromState{Kernel: innerState, Landmarks: landmarks}, err
	}
	return unfitted{traits: approximationTraits, fit: fit}, nil
}

// pivotTolerance is the least that a landmark must add to those before it, as a fraction of the largest k(z, z).
const pivotTolerance = 1e-8

// selectLandmarks orders the candidates by a Cholesky factorisation with pivoting. That takes next the one that adds
// most to those before it. It drops those that add nothing, such as duplicates, which would make L singular.
func selectLandmarks(ctx context.Context, kernel plugin.Kernel, candidates []plugin.Point) ([]landmark, error) {
	gram, err := kernel.Gram(ctx, plugin.Block{Rows: candidates, Triangle: true})
	if err != nil {
		return nil, err
	}
	// factor[i] is candidate i's row of L so far, and residual[i] is the part of its k(z, z) that this leaves.
	factor := make([][]float64, len(candidates))
	residual := make([]float64, len(candidates))
	for i := range candidates {
		residual[i] = gram[i][i]
	}
	threshold := pivotTolerance * floats.Max(residual)

	var landmarks []landmark
	for floats.Max(residual) > max(threshold, 0) && ctx.Err() == nil {
		next := floats.MaxIdx(residual)
		chosen := candidates[next]
		landmarks = append(landmarks, landmark{Text: chosen.Text, Text2: chosen.Text2, Vector: chosen.Vector})

		pivot := math.Sqrt(residual[next])
		pivotRow := factor[next]
		residual[next] = 0
		for i := range candidates {
			if residual[i] > threshold {
				entry := (gram[max(i, next)][min(i, next)] - floats.Dot(factor[i], pivotRow)) / pivot
				factor[i] = append(factor[i], entry)
				residual[i] -= entry * entry
			}
		}
	}
	if len(landmarks) == 0 {
		return nil, errors.New("the inner kernel is 0 on every landmark")
	}
	return landmarks, ctx.Err()
}

// Load loads the inner kernel, and turns the landmarks' Gram matrix into L, in place and one row at a time.
func (n *nystrom) Load(ctx context.Context, report func(plugin.Progress)) (plugin.Revision, error) {
	if _, err := n.inner.Load(ctx, report); err != nil {
		return plugin.Revision{}, err
	}
	gram, err := n.inner.Gram(ctx, plugin.Block{Rows: n.landmarks, Triangle: true})
	if err != nil {
		return plugin.Revision{}, err
	}
	n.cholesky = gram
	for i, row := range n.cholesky {
		n.forwardSubstitute(row[:i])
		row[i] = math.Sqrt(row[i] - floats.Dot(row[:i], row[:i]))
		if row[i] == 0 || math.IsNaN(row[i]) {
			return plugin.Revision{}, errors.New("the inner kernel is no longer positive definite on the landmarks")
		}
	}
	return plugin.Revision{}, nil
}

// forwardSubstitute replaces k with L⁻¹k. It reads only the first len(k) rows of L.
func (n *nystrom) forwardSubstitute(k []float64) {
	for i := range k {
		k[i] = (k[i] - floats.Dot(n.cholesky[i][:i], k[:i])) / n.cholesky[i][i]
	}
}

func (n *nystrom) features(ctx context.Context, points []plugin.Point) ([][]float32, error) {
	rows, err := n.inner.Gram(ctx, plugin.Block{Rows: points, Columns: n.landmarks})
	if err != nil {
		return nil, err
	}
	features := make([][]float32, len(rows))
	linalg.Parallel(len(rows), func(i int) {
		n.forwardSubstitute(rows[i])
		features[i] = linalg.ToFloat32(rows[i])
	})
	return features, nil
}
