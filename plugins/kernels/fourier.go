package kernels

import (
	"context"
	"encoding/json"
	"errors"
	"math"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/random"
)

// fourier has a cosine and a sine of ω·x for each frequency ω (Rahimi and Recht 2007). The
// frequencies are saved, so a model does not depend on how they were drawn.
type fourier struct {
	Peak        float64  `json:"peak"`
	Frequencies []packed `json:"frequencies"`
}

func openFourier(ctx context.Context, env plugin.Env, o approximation) (plugin.Kernel, error) {
	if len(env.State) > 0 {
		var f fourier
		if json.Unmarshal(env.State, &f) != nil || len(f.Frequencies) == 0 {
			return nil, errors.New("the fitted state is damaged")
		}
		return mapped(f.features), nil
	}
	inner, err := o.Kernel.Open(ctx, env.Core, "kernel", nil)
	if err != nil {
		return nil, err
	}
	if !inner.Traits().Stationary {
		return nil, plugin.Invalid("kernel", "%v does not depend on a − b alone, as rbf, laplace, matern and periodic do; nystrom takes any kernel", o.Kernel["plugin"])
	}
	return o.toFit(env, inner, func(ctx context.Context, inner *plugin.Remote, _ []byte, points []plugin.Point) (any, error) {
		var f fourier
		drawn, err := inner.Frequencies(ctx, (o.Rank+1)/2, len(points[0].Vector), random.Seed(env.Task.Seed, "fourier"))
		for _, frequency := range drawn {
			f.Frequencies = append(f.Frequencies, frequency)
		}
		if err == nil {
			f.Peak, err = peak(ctx, inner, len(points[0].Vector))
		}
		return f, err
	}), nil
}

func (f fourier) features(_ context.Context, points []plugin.Point) ([][]float32, error) {
	if err := checkLengths(append([]plugin.Point{{Vector: f.Frequencies[0]}}, points...)); err != nil {
		return nil, err
	}
	out, scale := make([][]float32, len(points)), math.Sqrt(f.Peak/float64(len(f.Frequencies)))
	numeric.Parallel(len(points), func(i int) {
		out[i] = make([]float32, 2*len(f.Frequencies))
		for j, frequency := range f.Frequencies {
			sin, cos := math.Sincos(numeric.Dot(frequency, points[i].Vector))
			out[i][2*j], out[i][2*j+1] = float32(scale*cos), float32(scale*sin)
		}
	})
	return out, nil
}
