package wire

// This file converts the requests and replies of kernels and solvers.

import (
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/pb"
)

// encodePoint leaves out the key, which only a Gram request carries. See remembered.go.
func encodePoint(p contract.Point) *pb.Point {
	return &pb.Point{Item: encodeItem(p.Item), Vector: pack(p.Vector)}
}

func decodePoint(p *pb.Point) contract.Point {
	return contract.Point{Item: decodeItem(p.GetItem()), Vector: unpack[float32](p.GetVector())}
}

func encodeProblem(p contract.Problem) *pb.SolveRequest_Problem {
	return &pb.SolveRequest_Problem{
		Rows:    mapSlice(p.Rows, func(i int) int64 { return int64(i) }),
		Targets: p.Targets,
		Bounds:  p.Bounds,
		Start:   p.Start,
		Follows: p.Follows,
	}
}

func decodeProblem(p *pb.SolveRequest_Problem) contract.Problem {
	return contract.Problem{
		Rows:    mapSlice(p.GetRows(), func(i int64) int { return int(i) }),
		Targets: p.GetTargets(),
		Bounds:  p.GetBounds(),
		Start:   p.GetStart(),
		Follows: p.GetFollows(),
	}
}

func encodeSolution(s contract.Solution) *pb.SolveResponse_Solution {
	return &pb.SolveResponse_Solution{
		Weights:    s.Weights,
		Bias:       s.Bias,
		Primal:     s.Primal,
		Divisors:   s.Divisors,
		Objective:  s.Objective,
		Gap:        s.Gap,
		Iterations: int64(s.Iterations),
		Stop:       string(s.Stop),
	}
}

func decodeSolution(s *pb.SolveResponse_Solution) contract.Solution {
	return contract.Solution{
		Weights:    s.GetWeights(),
		Bias:       s.GetBias(),
		Primal:     s.GetPrimal(),
		Divisors:   s.GetDivisors(),
		Objective:  s.GetObjective(),
		Gap:        s.GetGap(),
		Iterations: int(s.GetIterations()),
		Stop:       contract.Stop(s.GetStop()),
	}
}
