package machine

// This file turns fits and features into plain values and back, with every bit kept, for checkpoints.

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/langkern/langkern/core/plugin"
)

// SavedExample is an [Example] whose points are given by [Point.ID].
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
	out := make([]SavedExample, len(examples))
	for i, e := range examples {
		if out[i] = (SavedExample{e.id, e.Label, e.Value, e.Source, nil, e.Edits, e.Steps}); e.Origin != nil {
			out[i].Origin = &e.Origin.id
		}
	}
	return out
}

// ErrUnfit says that saved values do not belong together.
var ErrUnfit = errors.New("its parts do not fit together")

// RestoreExamples takes the points by the ids that they had when the examples were saved.
func (s Scheme) RestoreExamples(saved []SavedExample, points map[int]*Point) ([]Example, error) {
	out := make([]Example, len(saved))
	for i, e := range saved {
		if out[i] = (Example{Point: points[e.Point], Label: e.Label, Value: e.Value, Source: e.Source, Edits: e.Edits, Steps: e.Steps}); e.Origin != nil {
			out[i].Origin = points[*e.Origin]
		}
		if out[i].Point == nil || (e.Origin != nil && out[i].Origin == nil) || e.Label < 0 || e.Label >= s.Classes {
			return nil, ErrUnfit
		}
	}
	return out, nil
}

// SavedFit is a [Fit] as plain values.
type SavedFit struct {
	Examples  []SavedExample `json:"examples"`
	Kernel    int            `json:"kernel"`
	C         float64        `json:"c"`
	C0        float64        `json:"c0"`
	HeldOut   *float64       `json:"held_out"`
	Sigmoid   Sigmoid        `json:"sigmoid"`
	Problems  []SavedProblem `json:"problems"`
	Decisions [][]float64    `json:"held_out_decisions,omitempty"`
	Tuned     bool           `json:"tuned"`
}

// SavedProblem is one problem of a [SavedFit], with its solution.
type SavedProblem struct {
	Expansion
	Targets   []float64   `json:"targets"`
	Bounds    []float64   `json:"bounds"`
	Objective float64     `json:"objective"`
	Stop      plugin.Stop `json:"stop"`
}

// Save returns a learner's fit as plain values.
func (f *Fit) Save() SavedFit {
	s := SavedFit{Examples: SaveExamples(f.Examples), Kernel: f.Kernel, C: f.C, C0: f.C0, Sigmoid: f.sigmoid, Decisions: f.heldOut, Tuned: f.tuned}
	if !math.IsNaN(f.HeldOut) {
		s.HeldOut = &f.HeldOut
	}
	for i, o := range f.outcomes {
		s.Problems = append(s.Problems, SavedProblem{f.machines[i], o.targets, o.bounds, o.objective, o.stop})
	}
	return s
}

// RestoreFit is [Scheme.RestoreExamples] for a fit.
func (s Scheme) RestoreFit(saved SavedFit, points map[int]*Point) (*Fit, error) {
	examples, err := s.RestoreExamples(saved.Examples, points)
	if err != nil || len(examples) == 0 || saved.Kernel < 0 || saved.Kernel >= len(examples[0].sights) || len(saved.Problems) != len(s.contests()) {
		return nil, ErrUnfit
	}
	f := &Fit{Examples: examples, Kernel: saved.Kernel, C: saved.C, C0: saved.C0, HeldOut: math.NaN(), scheme: s, sigmoid: saved.Sigmoid, heldOut: saved.Decisions, tuned: saved.Tuned}
	if saved.HeldOut != nil {
		f.HeldOut = *saved.HeldOut
	}
	for _, p := range saved.Problems {
		if len(p.Weights) != len(p.Rows) || len(p.Bounds) != len(p.Rows) || slices.ContainsFunc(p.Rows, func(row int) bool { return row < 0 || row >= len(examples) }) {
			return nil, ErrUnfit
		}
		f.machines, f.outcomes = append(f.machines, p.Expansion), append(f.outcomes, outcome{p.Targets, p.Bounds, p.Objective, p.Stop})
	}
	f.sumAlphas()
	return f, nil
}

// SavedBlock is what fitting made of a [Block].
type SavedBlock struct {
	State []byte `json:"state,omitempty"`
	Shape
}

// Save returns what fitting made of each block.
func (f *Features) Save() (out []SavedBlock) {
	for _, b := range f.blocks {
		out = append(out, SavedBlock{b.Embedder.Choice.State, b.Shape})
	}
	return out
}

// RestoreFeatures is [FitFeatures] for blocks that were fitted before, to features of that width.
func RestoreFeatures(ctx context.Context, blocks []Block, saved []SavedBlock, width int) (_ *Features, err error) {
	if len(saved) != len(blocks) {
		return nil, ErrUnfit
	}
	f := &Features{blocks: slices.Clone(blocks), width: width}
	for i := 0; i < len(saved) && err == nil; i++ {
		f.blocks[i].Shape = saved[i].Shape
		f.blocks[i].Embedder, err = blocks[i].Embedder.WithState(ctx, saved[i].State)
	}
	return f, err
}
