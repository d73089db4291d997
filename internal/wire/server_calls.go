package wire

// Each method in this file finds the open component, decodes the request, calls the component and encodes its reply.
// The client checks the reply, since a plugin in another language has a server of its own.

import (
	"context"
	"slices"

	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/pb"
)

func (s *server) Fit(ctx context.Context, request *pb.FitRequest) (*pb.FitResponse, error) {
	fitter, err := find[contract.Fitter](s, request.GetHandle())
	if err != nil {
		return nil, err
	}
	if err := restoreVectors(request.GetPoints(), request.GetAside()); err != nil {
		return nil, err
	}
	state, err := fitter.Fit(ctx, mapSlice(request.GetPoints(), decodePoint))
	if err != nil {
		return nil, err
	}
	return &pb.FitResponse{State: state}, nil
}

func (s *server) Generate(ctx context.Context, request *pb.GenerateRequest) (*pb.GenerateResponse, error) {
	generator, err := find[contract.Generator](s, request.GetHandle())
	if err != nil {
		return nil, err
	}
	completions, err := generator.Generate(ctx, mapSlice(request.GetGenerations(), decodeGeneration))
	if err != nil {
		return nil, err
	}
	return &pb.GenerateResponse{Completions: mapSlice(completions, encodeCompletion)}, nil
}

func (s *server) Score(ctx context.Context, request *pb.ScoreRequest) (*pb.ScoreResponse, error) {
	scorer, err := find[contract.Scorer](s, request.GetHandle())
	if err != nil {
		return nil, err
	}
	scores, err := scorer.Score(ctx, mapSlice(request.GetContinuations(), decodeContinuation))
	if err != nil {
		return nil, err
	}
	return &pb.ScoreResponse{Scores: mapSlice(scores, encodeScore)}, nil
}

func (s *server) Embed(ctx context.Context, request *pb.EmbedRequest) (*pb.EmbedResponse, error) {
	embedder, err := find[contract.Embedder](s, request.GetHandle())
	if err != nil {
		return nil, err
	}
	embeddings, err := embedder.Embed(ctx, mapSlice(request.GetItems(), decodeItem))
	if err != nil {
		return nil, err
	}
	return &pb.EmbedResponse{Embeddings: mapSlice(embeddings, encodeEmbedding)}, nil
}

func (s *server) Propose(ctx context.Context, request *pb.ProposeRequest) (*pb.ProposeResponse, error) {
	proposer, err := find[contract.Proposer](s, request.GetHandle())
	if err != nil {
		return nil, err
	}
	candidates, err := proposer.Propose(ctx, mapSlice(request.GetMoves(), decodeMove))
	if err != nil {
		return nil, err
	}
	return &pb.ProposeResponse{Candidates: mapSlice(candidates, encodeCandidate)}, nil
}

func (s *server) Density(ctx context.Context, request *pb.DensityRequest) (*pb.DensityResponse, error) {
	proposer, err := find[contract.Proposer](s, request.GetHandle())
	if err != nil {
		return nil, err
	}
	densities, err := proposer.Density(ctx, mapSlice(request.GetTransitions(), decodeTransition))
	if err != nil {
		return nil, err
	}
	return &pb.DensityResponse{Densities: mapSlice(densities, encodeDensity)}, nil
}

func (s *server) Gram(ctx context.Context, request *pb.GramRequest) (*pb.GramResponse, error) {
	kernel, err := find[contract.Kernel](s, request.GetHandle())
	if err != nil {
		return nil, err
	}
	spillFile := request.GetAside()
	if err := restoreVectors(slices.Concat(request.GetRows(), request.GetColumns()), spillFile); err != nil {
		return nil, err
	}
	block, err := s.decodeBlock(request)
	if err != nil {
		return nil, err
	}

	rows, err := kernel.Gram(ctx, block)
	if err != nil {
		return nil, err
	}

	// The reply takes the request's place in the spill file. If that cannot be written, it goes in the message.
	if spillFile != nil {
		if size, err := writeSpillFile(spillFile.GetPath(), rows); err == nil {
			return &pb.GramResponse{AsideBytes: size}, nil
		}
	}
	return &pb.GramResponse{Values: pack(slices.Concat(rows...))}, nil
}

func (s *server) Map(ctx context.Context, request *pb.MapRequest) (*pb.MapResponse, error) {
	mapper, err := find[contract.Mapper](s, request.GetHandle())
	if err != nil {
		return nil, err
	}
	features, err := mapper.Map(ctx, mapSlice(request.GetPoints(), decodePoint))
	if err != nil {
		return nil, err
	}
	return &pb.MapResponse{Rows: mapSlice(features, pack[float32])}, nil
}

func (s *server) Frequencies(ctx context.Context, request *pb.FrequenciesRequest) (*pb.FrequenciesResponse, error) {
	kernel, err := find[contract.Stationary](s, request.GetHandle())
	if err != nil {
		return nil, err
	}
	frequencies, err := kernel.Frequencies(ctx, int(request.GetCount()), int(request.GetWidth()), request.GetSeed())
	if err != nil {
		return nil, err
	}
	return &pb.FrequenciesResponse{Rows: mapSlice(frequencies, pack[float32])}, nil
}

func (s *server) Extend(ctx context.Context, request *pb.ExtendRequest) (*pb.ExtendResponse, error) {
	solver, err := find[contract.Solver](s, request.GetHandle())
	if err != nil {
		return nil, err
	}
	keep := int(request.GetKeep())
	width := func(row int) int { return keep + row + 1 }
	rows, err := readRows(request.GetAside(), request.GetAside().GetBytes(), request.GetValues(), width)
	if err != nil {
		return nil, err
	}
	if err := solver.Extend(ctx, keep, rows); err != nil {
		return nil, err
	}
	return &pb.ExtendResponse{}, nil
}

func (s *server) ExtendFeatures(
	ctx context.Context, request *pb.ExtendFeaturesRequest,
) (*pb.ExtendFeaturesResponse, error) {
	solver, err := find[contract.FeatureSolver](s, request.GetHandle())
	if err != nil {
		return nil, err
	}
	rows := mapSlice(request.GetRows(), unpack[float32])
	if err := solver.ExtendFeatures(ctx, int(request.GetKeep()), rows); err != nil {
		return nil, err
	}
	return &pb.ExtendFeaturesResponse{}, nil
}

func (s *server) Solve(ctx context.Context, request *pb.SolveRequest) (*pb.SolveResponse, error) {
	solver, err := find[contract.Solver](s, request.GetHandle())
	if err != nil {
		return nil, err
	}
	solutions, err := solver.Solve(ctx, mapSlice(request.GetProblems(), decodeProblem))
	if err != nil {
		return nil, err
	}
	return &pb.SolveResponse{Solutions: mapSlice(solutions, encodeSolution)}, nil
}

func (s *server) Variance(ctx context.Context, request *pb.VarianceRequest) (*pb.VarianceResponse, error) {
	solver, err := find[contract.VarianceSolver](s, request.GetHandle())
	if err != nil {
		return nil, err
	}
	queries := mapSlice(request.GetQueries(), (*pb.VarianceRequest_Query).GetValues)
	variances, err := solver.Variance(ctx, decodeProblem(request.GetProblem()), queries)
	if err != nil {
		return nil, err
	}
	return &pb.VarianceResponse{Variances: variances}, nil
}
