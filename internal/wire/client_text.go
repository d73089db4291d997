package wire

// This file has the calls to models, embedders and proposers.

import (
	"context"
	"math"
	"slices"

	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/pb"
)

var (
	knownFinishes = []contract.Finish{contract.FinishStop, contract.FinishLength, contract.FinishRefused}
	knownFaults   = []contract.Fault{"", contract.FaultCutOff, contract.FaultDeclined}
)

// Generate implements [contract.Generator].
func (r *Remote) Generate(ctx context.Context, batch []contract.Generation) ([]contract.Completion, error) {
	request := &pb.GenerateRequest{Handle: r.handle, Generations: mapSlice(batch, encodeGeneration)}
	reply, err := r.client.rpc.Generate(ctx, request)
	if err != nil {
		return nil, decodeError(ctx, r.name, err)
	}

	completions := mapSlice(reply.GetCompletions(), decodeCompletion)
	if err := r.checkCount(len(completions), len(batch)); err != nil {
		return nil, err
	}
	for _, completion := range completions {
		if !slices.Contains(knownFinishes, completion.Finish) {
			return nil, r.badReply("the unknown finish %q", completion.Finish)
		}
	}
	return completions, nil
}

// Score implements [contract.Scorer].
func (r *Remote) Score(ctx context.Context, batch []contract.Continuation) ([]contract.Score, error) {
	request := &pb.ScoreRequest{Handle: r.handle, Continuations: mapSlice(batch, encodeContinuation)}
	reply, err := r.client.rpc.Score(ctx, request)
	if err != nil {
		return nil, decodeError(ctx, r.name, err)
	}

	scores := mapSlice(reply.GetScores(), decodeScore)
	if err := r.checkCount(len(scores), len(batch)); err != nil {
		return nil, err
	}
	for _, score := range scores {
		if slices.ContainsFunc(score.LogProbs, math.IsNaN) {
			return nil, r.badReply("a log-probability of NaN")
		}
	}
	return scores, nil
}

// Embed implements [contract.Embedder].
func (r *Remote) Embed(ctx context.Context, items []contract.Item) ([]contract.Embedding, error) {
	request := &pb.EmbedRequest{Handle: r.handle, Items: mapSlice(items, encodeItem)}
	reply, err := r.client.rpc.Embed(ctx, request)
	if err != nil {
		return nil, decodeError(ctx, r.name, err)
	}

	embeddings := mapSlice(reply.GetEmbeddings(), decodeEmbedding)
	if err := r.checkCount(len(embeddings), len(items)); err != nil {
		return nil, err
	}
	for _, embedding := range embeddings {
		if err := r.checkVector(embedding.Vector, len(embeddings[0].Vector)); err != nil {
			return nil, err
		}
	}
	return embeddings, nil
}

// Propose implements [contract.Proposer].
func (r *Remote) Propose(ctx context.Context, moves []contract.Move) ([]contract.Candidate, error) {
	request := &pb.ProposeRequest{Handle: r.handle, Moves: mapSlice(moves, encodeMove)}
	reply, err := r.client.rpc.Propose(ctx, request)
	if err != nil {
		return nil, decodeError(ctx, r.name, err)
	}

	candidates := mapSlice(reply.GetCandidates(), decodeCandidate)
	if err := r.checkCount(len(candidates), len(moves)); err != nil {
		return nil, err
	}
	for _, candidate := range candidates {
		if !slices.Contains(knownFaults, candidate.Fault) {
			return nil, r.badReply("the unknown fault %q", candidate.Fault)
		}
	}
	return candidates, nil
}

// Density implements [contract.Proposer].
func (r *Remote) Density(ctx context.Context, transitions []contract.Transition) ([]contract.Density, error) {
	request := &pb.DensityRequest{Handle: r.handle, Transitions: mapSlice(transitions, encodeTransition)}
	reply, err := r.client.rpc.Density(ctx, request)
	if err != nil {
		return nil, decodeError(ctx, r.name, err)
	}

	densities := mapSlice(reply.GetDensities(), decodeDensity)
	if err := r.checkCount(len(densities), len(transitions)); err != nil {
		return nil, err
	}
	for _, density := range densities {
		if math.IsNaN(density.Forward.Sum) || math.IsNaN(density.Backward.Sum) {
			return nil, r.badReply("a density of NaN")
		}
	}
	return densities, nil
}
