package wire

// The convert files translate between the types of package contract and the protocol's messages. Each encodeX has a
// decodeX that undoes it. This file has what is needed to describe, open and load a component.

import (
	"strings"

	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/pb"
)

// mapSlice returns f of each element. The result is never nil.
func mapSlice[A, B any](in []A, f func(A) B) []B {
	out := make([]B, len(in))
	for i, a := range in {
		out[i] = f(a)
	}
	return out
}

// validUTF8 replaces broken UTF-8, which protobuf refuses to send.
func validUTF8(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

func encodeDescription(d contract.Description) *pb.Description {
	return &pb.Description{
		Kind:    string(d.Kind),
		Name:    d.Name,
		Summary: d.Summary,
		Schema:  d.Schema,
		Env:     d.Env,
		Code:    d.Code,
		TaskUse: string(d.TaskUse),
	}
}

func decodeDescription(d *pb.Description) contract.Description {
	return contract.Description{
		Kind:    contract.Kind(d.GetKind()),
		Name:    d.GetName(),
		Summary: d.GetSummary(),
		Schema:  d.GetSchema(),
		Env:     d.GetEnv(),
		Code:    d.GetCode(),
		TaskUse: contract.TaskUse(d.GetTaskUse()),
	}
}

func encodeTraits(t Traits) *pb.Traits {
	var tasks []string
	for _, task := range t.Tasks {
		tasks = append(tasks, string(task))
	}
	return &pb.Traits{
		Generates:   t.Generates,
		Scores:      t.Scores,
		Approximate: t.Approximate,
		Batch:       int64(t.Batch),
		Service:     t.Service,
		Fits:        t.Fits,
		Reads:       string(t.Reads),
		Q:           string(t.Q),
		OwnPrior:    t.OwnPrior,
		Unlabelled:  t.Unlabelled,
		Shows:       int64(t.Shows),
		Trusted:     t.Trusted,
		Biased:      t.Biased,
		MaxLabels:   int64(t.MaxLabels),
		Delegates:   t.Delegates,
		Maps:        t.Maps,
		Stationary:  t.Stationary,
		Tasks:       tasks,
		Sparse:      t.Sparse,
		Features:    t.Features,
		Variance:    t.Variance,
		Landmarks:   int64(t.Landmarks),
	}
}

func decodeTraits(t *pb.Traits) Traits {
	var tasks []contract.TaskType
	for _, task := range t.GetTasks() {
		tasks = append(tasks, contract.TaskType(task))
	}
	return Traits{
		Generates:   t.GetGenerates(),
		Scores:      t.GetScores(),
		Approximate: t.GetApproximate(),
		Batch:       int(t.GetBatch()),
		Service:     t.GetService(),
		Fits:        t.GetFits(),
		Reads:       contract.Reads(t.GetReads()),
		Q:           contract.Q(t.GetQ()),
		OwnPrior:    t.GetOwnPrior(),
		Unlabelled:  t.GetUnlabelled(),
		Shows:       int(t.GetShows()),
		Trusted:     t.GetTrusted(),
		Biased:      t.GetBiased(),
		MaxLabels:   int(t.GetMaxLabels()),
		Delegates:   t.GetDelegates(),
		Maps:        t.GetMaps(),
		Stationary:  t.GetStationary(),
		Tasks:       tasks,
		Sparse:      t.GetSparse(),
		Features:    t.GetFeatures(),
		Variance:    t.GetVariance(),
		Landmarks:   int(t.GetLandmarks()),
	}
}

func encodeRevision(r contract.Revision) *pb.Revision {
	return &pb.Revision{
		Id:             r.ID,
		Fingerprint:    validUTF8(r.Fingerprint),
		Unreachable:    r.Unreachable,
		Arithmetic:     r.Arithmetic,
		Pin:            r.Pin,
		LabelledRows:   int64(r.LabelledRows),
		UnlabelledRows: int64(r.UnlabelledRows),
		Notes:          r.Notes,
	}
}

func decodeRevision(r *pb.Revision) contract.Revision {
	return contract.Revision{
		ID:             r.GetId(),
		Fingerprint:    r.GetFingerprint(),
		Unreachable:    r.GetUnreachable(),
		Arithmetic:     r.GetArithmetic(),
		Pin:            r.GetPin(),
		LabelledRows:   int(r.GetLabelledRows()),
		UnlabelledRows: int(r.GetUnlabelledRows()),
		Notes:          r.GetNotes(),
	}
}

func encodeOpenRequest(r OpenRequest) *pb.OpenRequest {
	return &pb.OpenRequest{
		Kind:    string(r.Kind),
		Name:    r.Name,
		Options: r.Options,
		Model:   r.Model,
		Scope:   r.Scope,
		State:   r.State,
		Task:    encodeTask(r.Task),
		Env:     r.Vars,
	}
}

func decodeOpenRequest(r *pb.OpenRequest) OpenRequest {
	return OpenRequest{
		Kind:    contract.Kind(r.GetKind()),
		Name:    r.GetName(),
		Options: r.GetOptions(),
		Model:   r.GetModel(),
		Scope:   r.GetScope(),
		State:   r.GetState(),
		Task:    decodeTask(r.GetTask()),
		Vars:    r.GetEnv(),
	}
}

func encodeTask(t contract.Task) *pb.Task {
	return &pb.Task{
		Description:       t.Description,
		Labels:            t.Labels,
		LabelDescriptions: t.LabelDescriptions,
		LabelValues:       t.LabelValues,
		Pair:              t.Pair,
		Seed:              t.Seed,
		Prior:             encodePrior(t.Prior),
	}
}

func decodeTask(t *pb.Task) contract.Task {
	return contract.Task{
		Description:       t.GetDescription(),
		Labels:            t.GetLabels(),
		LabelDescriptions: t.GetLabelDescriptions(),
		LabelValues:       t.GetLabelValues(),
		Pair:              t.GetPair(),
		Seed:              t.GetSeed(),
		Prior:             decodePrior(t.GetPrior()),
	}
}

func encodePrior(p contract.Prior) *pb.Prior {
	prompts := mapSlice(p.Prompts, func(ofLabel []contract.Prompt) *pb.Prior_Prompts {
		return &pb.Prior_Prompts{Prompts: mapSlice(ofLabel, encodePrompt)}
	})
	return &pb.Prior{
		Model:        p.Model,
		Scorer:       p.Scorer,
		Prompts:      prompts,
		Sampling:     encodeSampling(p.Sampling),
		FirstPrompts: mapSlice(p.FirstPrompts, encodePrompt),
		FirstTexts:   mapSlice(p.FirstTexts, validUTF8),
		Edit:         mapSlice(p.Edit, encodeEdit),
	}
}

func decodePrior(p *pb.Prior) contract.Prior {
	prompts := mapSlice(p.GetPrompts(), func(ofLabel *pb.Prior_Prompts) []contract.Prompt {
		return mapSlice(ofLabel.GetPrompts(), decodePrompt)
	})
	return contract.Prior{
		Model:        p.GetModel(),
		Scorer:       p.GetScorer(),
		Prompts:      prompts,
		Sampling:     decodeSampling(p.GetSampling()),
		FirstPrompts: mapSlice(p.GetFirstPrompts(), decodePrompt),
		FirstTexts:   p.GetFirstTexts(),
		Edit:         mapSlice(p.GetEdit(), decodeEdit),
	}
}

func encodeEdit(e contract.Edit) *pb.Prior_Edit {
	synonyms := mapSlice(e.Synonyms, func(words []string) *pb.Prior_Edit_Words {
		return &pb.Prior_Edit_Words{Words: words}
	})
	return &pb.Prior_Edit{Moves: e.Moves, Fillers: e.Fillers, Synonyms: synonyms}
}

func decodeEdit(e *pb.Prior_Edit) contract.Edit {
	synonyms := mapSlice(e.GetSynonyms(), (*pb.Prior_Edit_Words).GetWords)
	return contract.Edit{Moves: e.GetMoves(), Fillers: e.GetFillers(), Synonyms: synonyms}
}
