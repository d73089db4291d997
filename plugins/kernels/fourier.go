package kernels

import (
	"context"
	"encoding/json"
	"errors"
	"math"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/linalg"
	"github.com/langkern/langkern/internal/random"
)

// fourier approximates a stationary kernel by random Fourier features (Rahimi and Recht 2007). For each of m
// frequencies ω, a point x has the two features
//
//	√(k(0, 0)/m)·cos(ω·x)  and  √(k(0, 0)/m)·sin(ω·x)
//
// The struct is the fitted state. It has the frequencies themselves, so that a saved model does not depend on how
// they were drawn.
type fourier struct {
	// AtZero is k(0, 0).
	AtZero      float64        `json:"peak"`
	Frequencies []packedVector `json:"frequencies"`
}

func openFourier(ctx context.Context, env plugin.Env, o approximation) (plugin.Kernel, error) {
	if len(env.State) > 0 {
		var f fourier
		if err := json.Unmarshal(env.State, &f); err != nil || len(f.Frequencies) == 0 {
			return nil, errors.New("the fitted state is damaged")
		}
		return featureMap(f.features), nil
	}

	inner, err := o.openInner(ctx, env, nil)
	if err != nil {
		return nil, err
	}
	if !inner.Traits().Stationary {
		return nil, plugin.Invalid("kernel",
			"%v does not depend on a − b alone, as rbf, laplace, matern and periodic do; nystrom takes any kernel",
			o.Kernel["plugin"])
	}
	fit := func(ctx context.Context, points []plugin.Point) (any, error) {
		fitted, _, err := o.fitInner(ctx, env, inner, points)
		if err != nil {
			return nil, err
		}
		return drawFourier(ctx, fitted, o.Rank, len(points[0].Vector), env.Task.Seed)
	}
	return unfitted{traits: approximationTraits, fit: fit}, nil
}

// drawFourier draws enough frequencies for rank features, for vectors of the given width.
func drawFourier(ctx context.Context, kernel plugin.RemoteKernel, rank, width int, seed uint64) (fourier, error) {
	frequencies, err := kernel.Frequencies(ctx, (rank+1)/2, width, random.Seed(seed, "fourier"))
	if err != nil {
		return fourier{}, err
	}
	atZero, err := valueAtZero(ctx, kernel, width)
	if err != nil {
		return fourier{}, err
	}
	f := fourier{AtZero: atZero}
	for _, frequency := range frequencies {
		f.Frequencies = append(f.Frequencies, frequency)
	}
	return f, nil
}

func (f fourier) features(_ context.Context, points []plugin.Point) ([][]float32, error) {
	// The points' vectors must be as long as a frequency.
	withFrequency := append([]plugin.Point{{Vector: f.Frequencies[0]}}, points...)
	if err := checkLengths(withFrequency); err != nil {
		return nil, err
	}
	scale := math.Sqrt(f.AtZero / float64(len(f.Frequencies)))
	features := make([][]float32, len(points))
	linalg.Parallel(len(points), func(i int) {
		features[i] = make([]float32, 2*len(f.Frequencies))
		for j, frequency := range f.Frequencies {
			sin, cos := math.Sincos(linalg.Dot(frequency, points[i].Vector))
			features[i][2*j] = float32(scale * cos)
			features[i][2*j+1] = float32(scale * sin)
		}
	})
	return features, nil
}
