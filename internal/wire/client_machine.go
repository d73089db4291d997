package wire

// This file has the calls to kernels and solvers.

import (
	"context"
	"fmt"
	"slices"

	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/pb"
)

// Gram implements [contract.Kernel].
func (r *Remote) Gram(ctx context.Context, block contract.Block) ([][]float64, error) {
	if len(block.Rows) == 0 || block.Width(0) == 0 {
		return make([][]float64, len(block.Rows)), nil
	}

	encode := encodePoint
	usesKeys := r.remembered != nil && hasKeys(block)
	if usesKeys {
		// The kernel remembers only its last request, so requests with keys must go one at a time.
		r.remembered.Lock()
		defer r.remembered.Unlock()
		encode = r.remembered.nextEncoder(block)
	}
	request := &pb.GramRequest{
		Handle:   r.handle,
		Rows:     mapSlice(block.Rows, encode),
		Columns:  mapSlice(block.Columns, encode),
		Triangle: block.Triangle,
	}
	meanWidth := block.Width(len(block.Rows) / 2)
	replyBytes := float64Bytes * len(block.Rows) * meanWidth
	request.Aside = r.spillVectors(slices.Concat(request.GetRows(), request.GetColumns()), replyBytes)

	reply, err := r.client.rpc.Gram(ctx, request)
	// The reply may be in the spill file, so that is released only after it has been read.
	defer r.client.files.release(request.GetAside(), err)
	if err != nil {
		if usesKeys {
			r.remembered.forget() // The request may not have arrived.
		}
		return nil, decodeError(ctx, r.name, err)
	}

	rows, err := readRows(request.GetAside(), reply.GetAsideBytes(), reply.GetValues(), block.Width)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.name, err)
	}
	if err := r.checkCount(len(rows), len(block.Rows)); err != nil {
		return nil, err
	}
	return rows, nil
}

// Map implements [contract.Mapper].
func (r *Remote) Map(ctx context.Context, points []contract.Point) ([][]float32, error) {
	reply, err := r.client.rpc.Map(ctx, &pb.MapRequest{Handle: r.handle, Points: mapSlice(points, encodePoint)})
	if err != nil {
		return nil, decodeError(ctx, r.name, err)
	}

	features := mapSlice(reply.GetRows(), unpack[float32])
	if err := r.checkCount(len(features), len(points)); err != nil {
		return nil, err
	}
	for _, row := range features {
		if err := r.checkVector(row, len(features[0])); err != nil {
			return nil, err
		}
	}
	return features, nil
}

// Frequencies implements [contract.Stationary].
func (r *Remote) Frequencies(ctx context.Context, count, width int, seed uint64) ([][]float32, error) {
	request := &pb.FrequenciesRequest{Handle: r.handle, Count: int64(count), Width: int64(width), Seed: seed}
	reply, err := r.client.rpc.Frequencies(ctx, request)
	if err != nil {
		return nil, decodeError(ctx, r.name, err)
	}

	frequencies := mapSlice(reply.GetRows(), unpack[float32])
	if err := r.checkCount(len(frequencies), count); err != nil {
		return nil, err
	}
	for _, frequency := range frequencies {
		if err := r.checkVector(frequency, width); err != nil {
			return nil, err
		}
	}
	return frequencies, nil
}

// Extend implements [contract.Solver].
func (r *Remote) Extend(ctx context.Context, keep int, rows [][]float64) error {
	meanWidth := keep + len(rows)/2
	request := &pb.ExtendRequest{
		Handle: r.handle,
		Keep:   int64(keep),
		Aside:  spill(r, float64Bytes*len(rows)*meanWidth, rows),
	}
	if request.GetAside() == nil {
		request.Values = pack(slices.Concat(rows...))
	}
	_, err := r.client.rpc.Extend(ctx, request)
	r.client.files.release(request.GetAside(), err)
	return decodeError(ctx, r.name, err)
}

// ExtendFeatures implements [contract.FeatureSolver].
func (r *Remote) ExtendFeatures(ctx context.Context, keep int, rows [][]float32) error {
	request := &pb.ExtendFeaturesRequest{Handle: r.handle, Keep: int64(keep), Rows: mapSlice(rows, pack[float32])}
	_, err := r.client.rpc.ExtendFeatures(ctx, request)
	return decodeError(ctx, r.name, err)
}

// Solve implements [contract.Solver].
func (r *Remote) Solve(ctx context.Context, problems []contract.Problem) ([]contract.Solution, error) {
	request := &pb.SolveRequest{Handle: r.handle, Problems: mapSlice(problems, encodeProblem)}
	reply, err := r.client.rpc.Solve(ctx, request)
	if err != nil {
		return nil, decodeError(ctx, r.name, err)
	}

	solutions := mapSlice(reply.GetSolutions(), decodeSolution)
	if err := r.checkCount(len(solutions), len(problems)); err != nil {
		return nil, err
	}
	for i, solution := range solutions {
		if err := r.checkSolution(solution, len(problems[i].Rows)); err != nil {
			return nil, err
		}
	}
	return solutions, nil
}

// checkSolution refuses a solution that does not have a weight for each of its problem's points, or is not finite.
func (r *Remote) checkSolution(s contract.Solution, points int) error {
	divisorsFit := len(s.Divisors) == 0 || len(s.Divisors) == points
	if len(s.Weights) != points || !divisorsFit {
		return r.badReply("%d weights for %d points", len(s.Weights), points)
	}
	for _, values := range [][]float64{s.Weights, s.Primal, s.Divisors, {s.Bias, s.Objective}} {
		if !finite(values...) {
			return r.badReply("a solution that holds NaN or infinity")
		}
	}
	return nil
}

// Variance implements [contract.VarianceSolver].
func (r *Remote) Variance(ctx context.Context, problem contract.Problem, queries [][]float64) ([]float64, error) {
	request := &pb.VarianceRequest{Handle: r.handle, Problem: encodeProblem(problem)}
	for _, query := range queries {
		request.Queries = append(request.Queries, &pb.VarianceRequest_Query{Values: query})
	}
	reply, err := r.client.rpc.Variance(ctx, request)
	if err != nil {
		return nil, decodeError(ctx, r.name, err)
	}

	variances := reply.GetVariances()
	if err := r.checkCount(len(variances), len(queries)); err != nil {
		return nil, err
	}
	if !finite(variances...) {
		return nil, r.badReply("a variance that is NaN or infinite")
	}
	return variances, nil
}
