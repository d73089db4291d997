package machine

import (
	"context"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/linalg"
	"github.com/langkern/langkern/internal/random"
)

// FittedKernel is a kernel that has been fitted to the seeds, with the form in which a solver gets its points.
// There are three forms:
//
//   - Mapped: a point is a vector of features, and the dot product of two such vectors is the kernel.
//   - With landmarks: a point's features are its kernel values with the landmarks, as in Nyström's method.
//   - Exact: a point is its row of the Gram matrix.
type FittedKernel struct {
	Kernel component.Kernel
	// Mapped says that points go through the kernel's feature map.
	Mapped bool
	// Landmarks is empty unless the solver asks for some.
	Landmarks []contract.Point
}

// FitKernel fits a kernel to points, and chooses the form that both it and the solver support.
// The seed decides which points become landmarks.
func FitKernel(
	ctx context.Context, kernel component.Kernel, solver contract.SolverTraits, points []contract.Point, seed uint64,
) (FittedKernel, error) {
	kernel, err := kernel.Fitted(ctx, points)
	if err != nil {
		return FittedKernel{}, err
	}
	fitted := FittedKernel{
		Kernel: kernel,
		Mapped: solver.Landmarks == 0 && !NeedsGramMatrix(kernel.Traits(), solver),
	}
	shuffled := random.New(seed, "landmarks").Perm(len(points))
	for _, i := range shuffled[:min(solver.Landmarks, len(points))] {
		fitted.Landmarks = append(fitted.Landmarks, points[i])
	}
	return fitted, nil
}

// NeedsGramMatrix reports whether a kernel and a solver need the whole Gram matrix.
func NeedsGramMatrix(kernel contract.KernelTraits, solver contract.SolverTraits) bool {
	usesFeatureMap := kernel.Maps && solver.Features
	return solver.Landmarks == 0 && !usesFeatureMap
}

// exact reports whether points are given as rows of the Gram matrix.
func (k FittedKernel) exact() bool { return !k.Mapped && len(k.Landmarks) == 0 }

// kernelRow is one point in the form of a [FittedKernel]. Only one of its fields is set.
type kernelRow struct {
	// features is for a kernel that is mapped or has landmarks.
	features []float32
	// values is for an exact kernel. It has the point's kernel values with some list of other points.
	values []float64
}

// evaluate returns a kernelRow for each of a block's rows. Only an exact kernel uses the block's columns.
func (k FittedKernel) evaluate(ctx context.Context, block contract.Block) ([]kernelRow, error) {
	rows := make([]kernelRow, len(block.Rows))
	switch {
	case k.Mapped:
		mapped, err := k.Kernel.Map(ctx, block.Rows)
		if err != nil {
			return nil, err
		}
		for i, features := range mapped {
			rows[i].features = features
		}
	case len(k.Landmarks) > 0:
		gram, err := k.Kernel.Gram(ctx, contract.Block{Rows: block.Rows, Columns: k.Landmarks})
		if err != nil {
			return nil, err
		}
		for i, values := range gram {
			rows[i].features = linalg.ToFloat32(values)
		}
	default:
		gram, err := k.Kernel.Gram(ctx, block)
		if err != nil {
			return nil, err
		}
		for i, values := range gram {
			rows[i].values = values
		}
	}
	return rows, nil
}
