package machine

// This file turns fits and features into plain values for a checkpoint, and back. Every bit is kept, so that a
// resumed run equals one that was never interrupted.

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/langkern/langkern/internal/contract"
)

// ErrInconsistent says that the values in a checkpoint do not belong together.
var ErrInconsistent = errors.New("its parts do not fit together")

// SavedExample is an [Example] in which each point is replaced by its [Point.ID].
type SavedExample struct {
	Point  int      `json:"point"`
	Label  int      `json:"label"`
	Value  *float64 `json:"value,omitempty"`
	Source string   `json:"source"`
	Origin *int     `json:"origin,omitempty"`
	Edits  int      `json:"edits,omitempty"`
	Steps  int      `json:"steps,omitempty"`
}

// SaveExamples returns examples as plain values.
func SaveExamples(examples []Example) []SavedExample {
	saved := make([]SavedExample, len(examples))
	for i, e := range examples {
		saved[i] = SavedExample{
			Point:  e.id,
			Label:  e.Label,
			Value:  e.Value,
			Source: e.Source,
			Edits:  e.Edits,
			Steps:  e.Steps,
		}
		if e.Origin != nil {
			saved[i].Origin = &e.Origin.id
		}
	}
	return saved
}

// RestoreExamples undoes [SaveExamples]. The keys of points are the IDs that the points had when they were saved.
func (s Scheme) RestoreExamples(saved []SavedExample, points map[int]*Point) ([]Example, error) {
	examples := make([]Example, len(saved))
	for i, e := range saved {
		if points[e.Point] == nil || !isIndex(e.Label, s.Classes) {
			return nil, ErrInconsistent
		}
		examples[i] = Example{
			Point:  points[e.Point],
			Label:  e.Label,
			Value:  e.Value,
			Source: e.Source,
			Edits:  e.Edits,
			Steps:  e.Steps,
		}
		if e.Origin == nil {
			continue
		}
		examples[i].Origin = points[*e.Origin]
		if examples[i].Origin == nil {
			return nil, ErrInconsistent
		}
	}
	return examples, nil
}

// SavedFit is a [Fit] as plain values.
type SavedFit struct {
	Examples []SavedExample `json:"examples"`
	Kernel   int            `json:"kernel"`
	C        float64        `json:"c"`
	C0       float64        `json:"c0"`
	// HeldOut is nil in place of NaN, which JSON cannot hold.
	HeldOut   *float64       `json:"held_out"`
	Sigmoid   Sigmoid        `json:"sigmoid"`
	Problems  []SavedProblem `json:"problems"`
	Decisions [][]float64    `json:"held_out_decisions,omitempty"`
	Tuned     bool           `json:"tuned"`
}

// SavedProblem is one problem of a [SavedFit], with its solution.
type SavedProblem struct {
	Expansion
	Targets   []float64     `json:"targets"`
	Bounds    []float64     `json:"bounds"`
	Objective float64       `json:"objective"`
	Stop      contract.Stop `json:"stop"`
}

// Save returns a fit as plain values. The fit must be a [Learner]'s, and not an average.
func (f *Fit) Save() SavedFit {
	saved := SavedFit{
		Examples:  SaveExamples(f.Examples),
		Kernel:    f.Kernel,
		C:         f.C,
		C0:        f.C0,
		Sigmoid:   f.sigmoid,
		Decisions: f.heldOutDecisions,
		Tuned:     f.tuned,
	}
	if !math.IsNaN(f.HeldOut) {
		saved.HeldOut = &f.HeldOut
	}
	for i, result := range f.results {
		saved.Problems = append(saved.Problems, SavedProblem{
			Expansion: f.expansions[i],
			Targets:   result.targets,
			Bounds:    result.bounds,
			Objective: result.objective,
			Stop:      result.stop,
		})
	}
	return saved
}

// RestoreFit undoes [Fit.Save]. The points are as for [Scheme.RestoreExamples].
func (s Scheme) RestoreFit(saved SavedFit, points map[int]*Point) (*Fit, error) {
	examples, err := s.RestoreExamples(saved.Examples, points)
	if err != nil {
		return nil, err
	}
	if len(examples) == 0 || len(saved.Problems) != s.problemCount() {
		return nil, ErrInconsistent
	}
	if kernels := len(examples[0].rows); !isIndex(saved.Kernel, kernels) {
		return nil, ErrInconsistent
	}

	f := &Fit{
		Examples:         examples,
		Kernel:           saved.Kernel,
		C:                saved.C,
		C0:               saved.C0,
		HeldOut:          math.NaN(),
		scheme:           s,
		sigmoid:          saved.Sigmoid,
		heldOutDecisions: saved.Decisions,
		tuned:            saved.Tuned,
	}
	if saved.HeldOut != nil {
		f.HeldOut = *saved.HeldOut
	}
	for _, p := range saved.Problems {
		if !p.hasValidRows(len(examples)) || len(p.Bounds) != len(p.Rows) {
			return nil, ErrInconsistent
		}
		result := solverResult{targets: p.Targets, bounds: p.Bounds, objective: p.Objective, stop: p.Stop}
		f.expansions = append(f.expansions, p.Expansion)
		f.results = append(f.results, result)
	}
	f.sumAlphas()
	return f, nil
}

// SavedBlock is what [FitFeatures] learned for one [Block].
type SavedBlock struct {
	// State is the embedder's fitted state, if it has one.
	State []byte `json:"state,omitempty"`
	FeatureTransform
}

// Save returns what was learned for each block.
func (f *Features) Save() []SavedBlock {
	var saved []SavedBlock
	for _, block := range f.blocks {
		saved = append(saved, SavedBlock{block.Embedder.Choice().State, block.FeatureTransform})
	}
	return saved
}

// RestoreFeatures undoes [Features.Save]. It takes the same blocks as [FitFeatures] did, and the length of the
// vectors that it gave.
func RestoreFeatures(ctx context.Context, blocks []Block, saved []SavedBlock, width int) (*Features, error) {
	if len(saved) != len(blocks) {
		return nil, ErrInconsistent
	}
	f := &Features{blocks: slices.Clone(blocks), width: width}
	for k, block := range blocks {
		embedder, err := block.Embedder.WithState(ctx, saved[k].State)
		if err != nil {
			return nil, err
		}
		f.blocks[k].Embedder = embedder
		f.blocks[k].FeatureTransform = saved[k].FeatureTransform
	}
	return f, nil
}
