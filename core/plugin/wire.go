package plugin

// This file converts between the SDK's types and the protocol's messages.

import (
	"strings"

	"github.com/langkern/langkern/internal/pb"
)

func convert[A, B any](in []A, f func(A) B) []B {
	out := make([]B, len(in))
	for i, a := range in {
		out[i] = f(a)
	}
	return out
}

// valid makes text fit for protobuf, which refuses broken UTF-8.
func valid(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

func (d Description) wire() *pb.Description {
	return &pb.Description{
		Kind: string(d.Kind), Name: d.Name, Summary: d.Summary, Schema: d.Schema, Env: d.Env,
		Code: d.Code, TaskUse: string(d.TaskUse),
	}
}

func readDescription(d *pb.Description) Description {
	return Description{
		Kind: Kind(d.GetKind()), Name: d.GetName(), Summary: d.GetSummary(), Schema: d.GetSchema(), Env: d.GetEnv(),
		Code: d.GetCode(), TaskUse: TaskUse(d.GetTaskUse()),
	}
}

func (t Traits) wire() *pb.Traits {
	return &pb.Traits{
		Generates: t.Generates, Scores: t.Scores, Fits: t.Fits, Q: string(t.Q), Approximate: t.Approximate,
		Batch: int64(t.Batch), Service: t.Service, OwnPrior: t.OwnPrior, Unlabelled: t.Unlabelled, Shows: int64(t.Shows),
		Reads: string(t.Reads), Maps: t.Maps, Stationary: t.Stationary,
		Tasks:  convert(t.Tasks, func(task TaskType) string { return string(task) }),
		Sparse: t.Sparse, Features: t.Features, Variance: t.Variance, Landmarks: int64(t.Landmarks),
	}
}

func readTraits(t *pb.Traits) Traits {
	out := Traits{
		Generates: t.GetGenerates(), Scores: t.GetScores(), Fits: t.GetFits(), Q: Q(t.GetQ()), Approximate: t.GetApproximate(),
		Batch: int(t.GetBatch()), Service: t.GetService(), OwnPrior: t.GetOwnPrior(), Unlabelled: t.GetUnlabelled(), Shows: int(t.GetShows()),
		Reads: Reads(t.GetReads()), Maps: t.GetMaps(), Stationary: t.GetStationary(),
		Sparse: t.GetSparse(), Features: t.GetFeatures(), Variance: t.GetVariance(), Landmarks: int(t.GetLandmarks()),
	}
	for _, task := range t.GetTasks() {
		out.Tasks = append(out.Tasks, TaskType(task))
	}
	return out
}

func (r Revision) wire() *pb.Revision {
	return &pb.Revision{
		Id: r.ID, Fingerprint: valid(r.Fingerprint), Unreachable: r.Unreachable, Arithmetic: r.Arithmetic, Pin: r.Pin,
		LabelledRows: int64(r.LabelledRows), UnlabelledRows: int64(r.UnlabelledRows), Notes: r.Notes,
	}
}

func readRevision(r *pb.Revision) Revision {
	return Revision{
		ID: r.GetId(), Fingerprint: r.GetFingerprint(), Unreachable: r.GetUnreachable(),
		Arithmetic: r.GetArithmetic(), Pin: r.GetPin(),
		LabelledRows: int(r.GetLabelledRows()), UnlabelledRows: int(r.GetUnlabelledRows()), Notes: r.GetNotes(),
	}
}

func (r OpenRequest) wire() *pb.OpenRequest {
	return &pb.OpenRequest{
		Kind: string(r.Kind), Name: r.Name, Options: r.Options, Model: r.Model, Scope: r.Scope,
		State: r.Env.State, Task: r.Env.Task.wire(), Env: r.Env.Vars,
	}
}

func readOpenRequest(r *pb.OpenRequest) OpenRequest {
	return OpenRequest{
		Kind: Kind(r.GetKind()), Name: r.GetName(), Options: r.GetOptions(), Model: r.GetModel(), Scope: r.GetScope(),
		Env: Env{State: r.GetState(), Task: readTask(r.GetTask()), Vars: r.GetEnv()},
	}
}

func (t Task) wire() *pb.Task {
	prompts := convert(t.Prior.Prompts, func(p []Prompt) *pb.Prior_Prompts { return &pb.Prior_Prompts{Prompts: convert(p, Prompt.wire)} })
	return &pb.Task{Description: t.Description, Labels: t.Labels, Pair: t.Pair, Seed: t.Seed, Prior: &pb.Prior{
		Model: t.Prior.Model, Scorer: t.Prior.Scorer, Prompts: prompts, Sampling: t.Prior.Sampling.wire(),
		FirstPrompts: convert(t.Prior.FirstPrompts, Prompt.wire), FirstTexts: convert(t.Prior.FirstTexts, valid), Edit: convert(t.Prior.Edit, wireEdit),
	}}
}

func readTask(t *pb.Task) Task {
	p := t.GetPrior()
	prompts := convert(p.GetPrompts(), func(p *pb.Prior_Prompts) []Prompt { return convert(p.GetPrompts(), readPrompt) })
	return Task{Description: t.GetDescription(), Labels: t.GetLabels(), Pair: t.GetPair(), Seed: t.GetSeed(), Prior: Prior{
		Model: p.GetModel(), Scorer: p.GetScorer(), Prompts: prompts, Sampling: readSampling(p.GetSampling()),
		FirstPrompts: convert(p.GetFirstPrompts(), readPrompt), FirstTexts: p.GetFirstTexts(), Edit: convert(p.GetEdit(), readEdit),
	}}
}

func wireEdit(e Edit) *pb.Prior_Edit {
	return &pb.Prior_Edit{Moves: e.Moves, Fillers: e.Fillers, Synonyms: convert(e.Synonyms, func(words []string) *pb.Prior_Edit_Words { return &pb.Prior_Edit_Words{Words: words} })}
}

func readEdit(e *pb.Prior_Edit) Edit {
	return Edit{Moves: e.GetMoves(), Fillers: e.GetFillers(), Synonyms: convert(e.GetSynonyms(), (*pb.Prior_Edit_Words).GetWords)}
}

func (i Item) wire() *pb.Item { return &pb.Item{Text: valid(i.Text), Text2: valid(i.Text2)} }

func readItem(i *pb.Item) Item { return Item{Text: i.GetText(), Text2: i.GetText2()} }

func (p Point) wire() *pb.Point { return &pb.Point{Item: p.Item.wire(), Vector: pack(p.Vector)} }

func readPoint(p *pb.Point) Point {
	return Point{Item: readItem(p.GetItem()), Vector: unpack[float32](p.GetVector())}
}

func (p Prompt) wire() *pb.Prompt {
	return &pb.Prompt{System: valid(p.System), User: valid(p.User), Start: valid(p.Start)}
}

func readPrompt(p *pb.Prompt) Prompt {
	return Prompt{System: p.GetSystem(), User: p.GetUser(), Start: p.GetStart()}
}

func (s Sampling) wire() *pb.Sampling {
	return &pb.Sampling{Temperature: s.Temperature, TopK: int64(s.TopK), TopP: s.TopP, MaxTokens: int64(s.MaxTokens), Stop: s.Stop}
}

func readSampling(s *pb.Sampling) Sampling {
	return Sampling{Temperature: s.GetTemperature(), TopK: int(s.GetTopK()), TopP: s.GetTopP(), MaxTokens: int(s.GetMaxTokens()), Stop: s.GetStop()}
}

func (g Generation) wire() *pb.GenerateRequest_Generation {
	return &pb.GenerateRequest_Generation{Prompt: g.Prompt.wire(), Sampling: g.Sampling.wire(), Seed: g.Seed}
}

func readGeneration(g *pb.GenerateRequest_Generation) Generation {
	return Generation{Prompt: readPrompt(g.GetPrompt()), Sampling: readSampling(g.GetSampling()), Seed: g.GetSeed()}
}

func (c Completion) wire() *pb.GenerateResponse_Completion {
	return &pb.GenerateResponse_Completion{Text: valid(c.Text), Finish: string(c.Finish), PromptTokens: int64(c.PromptTokens), OutputTokens: int64(c.OutputTokens)}
}

func readCompletion(c *pb.GenerateResponse_Completion) Completion {
	return Completion{Text: c.GetText(), Finish: Finish(c.GetFinish()), PromptTokens: int(c.GetPromptTokens()), OutputTokens: int(c.GetOutputTokens())}
}

func (c Continuation) wire() *pb.ScoreRequest_Continuation {
	return &pb.ScoreRequest_Continuation{Prompt: c.Prompt.wire(), Text: valid(c.Text), Temperature: c.Temperature, Ends: c.Ends, Stop: c.Stop}
}

func readContinuation(c *pb.ScoreRequest_Continuation) Continuation {
	return Continuation{Prompt: readPrompt(c.GetPrompt()), Text: c.GetText(), Temperature: c.GetTemperature(), Ends: c.GetEnds(), Stop: c.GetStop()}
}

func (s Score) wire() *pb.ScoreResponse_Score {
	return &pb.ScoreResponse_Score{LogProbs: s.LogProbs, PromptTokens: int64(s.PromptTokens)}
}

func readScore(s *pb.ScoreResponse_Score) Score {
	return Score{LogProbs: s.GetLogProbs(), PromptTokens: int(s.GetPromptTokens())}
}

func (e Embedding) wire() *pb.EmbedResponse_Embedding {
	return &pb.EmbedResponse_Embedding{
		Vector:     pack(e.Vector),
		Tokens:     int64(e.Tokens),
		Truncated:  e.Truncated,
		Unreadable: e.Unreadable,
	}
}

func readEmbedding(e *pb.EmbedResponse_Embedding) Embedding {
	return Embedding{
		Vector:     unpack[float32](e.GetVector()),
		Tokens:     int(e.GetTokens()),
		Truncated:  e.GetTruncated(),
		Unreadable: e.GetUnreadable(),
	}
}

func (m Move) wire() *pb.ProposeRequest_Move {
	support := convert(m.Support, func(e Example) *pb.ProposeRequest_Example {
		return &pb.ProposeRequest_Example{Item: e.wire(), Label: int64(e.Label)}
	})
	return &pb.ProposeRequest_Move{Parent: m.Parent.wire(), Label: int64(m.Label), Edits: int64(m.Edits), Seed: m.Seed, Support: support}
}

func readMove(m *pb.ProposeRequest_Move) Move {
	support := convert(m.GetSupport(), func(e *pb.ProposeRequest_Example) Example { return Example{readItem(e.GetItem()), int(e.GetLabel())} })
	return Move{Parent: readItem(m.GetParent()), Label: int(m.GetLabel()), Edits: int(m.GetEdits()), Seed: m.GetSeed(), Support: support}
}

func (c Candidate) wire() *pb.ProposeResponse_Candidate {
	return &pb.ProposeResponse_Candidate{Item: c.Item.wire(), Fault: string(c.Fault), Edit: c.Edit, Path: c.Path, Tokens: int64(c.Tokens)}
}

func readCandidate(c *pb.ProposeResponse_Candidate) Candidate {
	return Candidate{Item: readItem(c.GetItem()), Fault: Fault(c.GetFault()), Edit: c.GetEdit(), Path: c.GetPath(), Tokens: int(c.GetTokens())}
}

func (t Transition) wire() *pb.DensityRequest_Transition {
	return &pb.DensityRequest_Transition{From: t.From.wire(), To: t.To.wire(), FromLabel: int64(t.FromLabel), ToLabel: int64(t.ToLabel), Path: t.Path}
}

func readTransition(t *pb.DensityRequest_Transition) Transition {
	return Transition{From: readItem(t.GetFrom()), To: readItem(t.GetTo()), FromLabel: int(t.GetFromLabel()), ToLabel: int(t.GetToLabel()), Path: t.GetPath()}
}

func (p LogProb) wire() *pb.LogProb {
	return &pb.LogProb{Sum: p.Sum, Terms: int64(p.Terms), Tokens: int64(p.Tokens)}
}

func readLogProb(p *pb.LogProb) LogProb {
	return LogProb{Sum: p.GetSum(), Terms: int(p.GetTerms()), Tokens: int(p.GetTokens())}
}

func (d Density) wire() *pb.DensityResponse_Density {
	return &pb.DensityResponse_Density{Forward: d.Forward.wire(), Backward: d.Backward.wire()}
}

func readDensity(d *pb.DensityResponse_Density) Density {
	return Density{Forward: readLogProb(d.GetForward()), Backward: readLogProb(d.GetBackward())}
}

func (p Problem) wire() *pb.SolveRequest_Problem {
	return &pb.SolveRequest_Problem{Rows: convert(p.Rows, func(i int) int64 { return int64(i) }), Targets: p.Targets, Bounds: p.Bounds, Start: p.Start, Follows: p.Follows}
}

func readProblem(p *pb.SolveRequest_Problem) Problem {
	return Problem{Rows: convert(p.GetRows(), func(i int64) int { return int(i) }), Targets: p.GetTargets(), Bounds: p.GetBounds(), Start: p.GetStart(), Follows: p.GetFollows()}
}

func (s Solution) wire() *pb.SolveResponse_Solution {
	return &pb.SolveResponse_Solution{
		Weights: s.Weights, Bias: s.Bias, Primal: s.Primal, Divisors: s.Divisors,
		Objective: s.Objective, Gap: s.Gap, Iterations: int64(s.Iterations), Stop: string(s.Stop),
	}
}

func readSolution(s *pb.SolveResponse_Solution) Solution {
	return Solution{
		Weights: s.GetWeights(), Bias: s.GetBias(), Primal: s.GetPrimal(), Divisors: s.GetDivisors(),
		Objective: s.GetObjective(), Gap: s.GetGap(), Iterations: int(s.GetIterations()), Stop: Stop(s.GetStop()),
	}
}
