package conformance

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/linalg"
)

type kernel interface {
	contract.Kernel
	Traits() contract.KernelTraits
}

type kernelChecks struct {
	kernel kernel
	points []contract.Point
}

func kernelPromises(ctx context.Context, open Opener) ([]promise, error) {
	points := samplePoints(false)
	opened, err := openAs[kernel](ctx, open, nil)
	if err != nil {
		return nil, err
	}
	if opened.Traits().Fits {
		opened, err = openFitted(ctx, open, opened, points)
		if err != nil {
			return nil, err
		}
	}

	c := kernelChecks{kernel: opened, points: points}
	return []promise{
		{"it is symmetric and positive semi-definite", true, c.positiveSemiDefinite},
		{"a value does not depend on its block", true, c.independentValues},
		{"its features' dot products are its values", opened.Traits().Maps, c.features},
		{"its frequencies are its spectrum", opened.Traits().Stationary, c.frequencies},
	}, nil
}

// gram returns the square Gram matrix of the points.
func (c kernelChecks) gram(ctx context.Context) ([][]float64, error) {
	return c.kernel.Gram(ctx, contract.Block{Rows: c.points, Columns: c.points})
}

func (c kernelChecks) positiveSemiDefinite(ctx context.Context) error {
	k, err := c.gram(ctx)
	if err != nil {
		return err
	}
	for i := range k {
		for j := range i {
			if !near(k[i][j], k[j][i], 1e-9) {
				return fmt.Errorf("k(a, b) = %v, and k(b, a) = %v", k[i][j], k[j][i])
			}
		}
	}

	var eigen mat.EigenSym
	if ok := eigen.Factorize(mat.NewSymDense(len(k), slices.Concat(k...)), false); !ok {
		return errors.New("its eigenvalues cannot be found")
	}
	ascending := eigen.Values(nil)
	roundingError := 1e-6 * math.Abs(ascending[len(ascending)-1])
	if math.IsNaN(ascending[0]) || ascending[0] < -roundingError {
		return fmt.Errorf("a Gram matrix has the eigenvalue %v", ascending[0])
	}
	return nil
}

func (c kernelChecks) independentValues(ctx context.Context) error {
	square, err := c.gram(ctx)
	if err != nil {
		return err
	}
	const split = 3
	block := contract.Block{Rows: c.points[split:], Columns: c.points[:split], Triangle: true}
	triangle, err := c.kernel.Gram(ctx, block)
	if err != nil {
		return err
	}
	for i, row := range triangle {
		for j, value := range row {
			if want := square[split+i][j]; !near(value, want, 1e-9) {
				return fmt.Errorf("a value is %v in a triangle, and %v in a square", value, want)
			}
		}
	}
	return nil
}

// features compares one row of the Gram matrix with the dot products of the features.
func (c kernelChecks) features(ctx context.Context) error {
	mapper, err := as[contract.Mapper](c.kernel)
	if err != nil {
		return err
	}
	k, err := c.gram(ctx)
	if err != nil {
		return err
	}
	features, err := mapper.Map(ctx, c.points)
	if err != nil {
		return err
	}
	for i := range features {
		if dot := linalg.Dot(features[1], features[i]); !near(dot, k[1][i], 1e-4) {
			return fmt.Errorf("the features give %v, and the kernel %v", dot, k[1][i])
		}
	}
	return nil
}

// frequencies compares one row of the Gram matrix with the Monte Carlo estimate k(a, a)·mean cos(ω·(b − a)).
func (c kernelChecks) frequencies(ctx context.Context) error {
	stationary, err := as[contract.Stationary](c.kernel)
	if err != nil {
		return err
	}
	k, err := c.gram(ctx)
	if err != nil {
		return err
	}
	const count, seed = 8000, 1
	frequencies, err := stationary.Frequencies(ctx, count, sampleWidth, seed)
	if err != nil {
		return err
	}

	a := c.points[1]
	peak := k[1][1]
	for i, b := range c.points {
		var mean float64
		for _, omega := range frequencies {
			mean += math.Cos(linalg.Dot(omega, b.Vector)-linalg.Dot(omega, a.Vector)) / float64(len(frequencies))
		}
		estimate := mean * peak
		if isClose := math.Abs(estimate-k[1][i]) <= 0.05*peak; !isClose {
			return fmt.Errorf("the frequencies give %v, and the kernel %v", estimate, k[1][i])
		}
	}
	return nil
}
