package chain

// This file has a toy world in which the chain's target distribution is known.
//
// The world has five states on a ring. Each has a fixed weight α, a fixed probability p(y | x) and a fixed prior p₀.
// A text is its state's digit followed by a serial number, so that a return to a state is not a duplicate.

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/random"
)

const stateCount = 5

var (
	toyAlpha       = []float64{1, 2, 4, 2.5, 0.5}
	toyProbability = []float64{0.95, 0.55, 0.5, 0.9, 0.99}
	toyPrior       = []float64{0.4, 0.1, 0.1, 0.1, 0.3}
)

func stateOf(item contract.Item) int {
	return int(item.Text[0] - '0')
}

func pointOf(item contract.Item) *machine.Point {
	return &machine.Point{Point: contract.Point{Item: item}}
}

func exampleOf(text string, label int) machine.Example {
	return machine.Example{Point: pointOf(contract.Item{Text: text}), Label: label}
}

// toyMachine gives every example its state's α, whatever other examples there are.
type toyMachine struct {
	alpha []float64
	// decision gives a point's decision value. A positive one means the label 1.
	decision  func(f *toyFit, p *machine.Point) float64
	forgotten int
}

func constantDecision(value float64) func(*toyFit, *machine.Point) float64 {
	return func(*toyFit, *machine.Point) float64 { return value }
}

func (m *toyMachine) Embed(_ context.Context, items []contract.Item) ([]*machine.Point, error) {
	var points []*machine.Point
	for _, item := range items {
		points = append(points, pointOf(item))
	}
	return points, nil
}

func (m *toyMachine) Forget(*machine.Point) { m.forgotten++ }
func (m *toyMachine) Sparse() bool          { return true }

type toyFit struct {
	machine  *toyMachine
	chain    int
	examples []machine.Example
}

func (f *toyFit) Alpha(i int) float64    { return f.machine.alpha[stateOf(f.examples[i].Item)] }
func (f *toyFit) Stats() machine.Stats   { return machine.Stats{Examples: len(f.examples)} }
func (f *toyFit) Save() machine.SavedFit { return machine.SavedFit{} }

func (f *toyFit) Predict(p *machine.Point) machine.Prediction {
	decision := f.machine.decision(f, p)
	logProb := math.Log(toyProbability[stateOf(p.Item)])
	prediction := machine.Prediction{
		Decision: decision,
		Margins:  []float64{-decision, decision},
		LogProbs: []float64{logProb, logProb},
	}
	if decision > 0 {
		prediction.Label = 1
	}
	return prediction
}

// toyLearner counts how often it is asked to refit and to tune.
type toyLearner struct {
	fit, tried    *toyFit
	refits, tunes int
}

func (l *toyLearner) Fit() Fit { return l.fit }
func (l *toyLearner) Keep()    { l.fit = l.tried }

func (l *toyLearner) Tune(context.Context) error {
	l.tunes++
	return nil
}

func (l *toyLearner) Try(_ context.Context, e machine.Example) (Fit, error) {
	l.refits++
	l.tried = &toyFit{machine: l.fit.machine, chain: l.fit.chain, examples: append(l.fit.examples, e)}
	return l.tried, nil
}

// toyProposer steps to the right four times as often as to the left. If its q is QPrior, it draws from p₀ instead.
type toyProposer struct {
	q     contract.Q
	shows int
	// write, if set, makes the candidates.
	write func(contract.Move) contract.Candidate
	err   error

	// batches counts the calls to Propose, drawn the moves in them, and scored the transitions given to Density.
	batches, drawn, scored int
}

func (p *toyProposer) Traits() contract.ProposerTraits {
	return contract.ProposerTraits{Q: p.q, Scores: true, Shows: p.shows}
}

// probabilities returns the chance of proposing each state.
func (p *toyProposer) probabilities(from contract.Item) []float64 {
	if p.q == contract.QPrior {
		return toyPrior
	}
	next := make([]float64, stateCount)
	next[(stateOf(from)+1)%stateCount] = 0.8
	next[(stateOf(from)+stateCount-1)%stateCount] = 0.2
	return next
}

func (p *toyProposer) Propose(_ context.Context, moves []contract.Move) ([]contract.Candidate, error) {
	p.batches++
	p.drawn += len(moves)
	var candidates []contract.Candidate
	for _, m := range moves {
		if p.write != nil {
			candidates = append(candidates, p.write(m))
			continue
		}
		state := random.Choose(p.probabilities(m.Parent), random.New(m.Seed, "toy").Float64())
		candidates = append(candidates, contract.Candidate{Item: contract.Item{Text: fmt.Sprint(state, " ", m.Seed)}})
	}
	return candidates, p.err
}

func (p *toyProposer) Density(_ context.Context, transitions []contract.Transition) ([]contract.Density, error) {
	p.scored += len(transitions)
	var densities []contract.Density
	for _, t := range transitions {
		densities = append(densities, contract.Density{
			Forward:  contract.LogProb{Sum: math.Log(p.probabilities(t.From)[stateOf(t.To)]), Terms: 2},
			Backward: contract.LogProb{Sum: math.Log(p.probabilities(t.To)[stateOf(t.From)]), Terms: 4},
		})
	}
	return densities, nil
}

// toy is a run in the toy world. A test may change it before calling run.
type toy struct {
	Config
	machine  *toyMachine
	proposer *toyProposer
	// prior computes p₀ for a proposer that does not draw from it.
	prior    *toyProposer
	learners []*toyLearner
}

// newToy returns one chain under the paper's rule. Every point gets the label 1, and is inside the margin.
func newToy(q contract.Q, steps int) *toy {
	y := &toy{
		machine:  &toyMachine{alpha: toyAlpha, decision: constantDecision(0.5)},
		proposer: &toyProposer{q: q},
		prior:    &toyProposer{q: contract.QPrior},
	}
	y.Config = Config{
		Options: Options{
			Count:     1,
			Steps:     steps,
			Refresh:   10,
			Accept:    AcceptMH,
			Density:   DensityExact,
			Parent:    ParentLast,
			Label:     LabelPredicted,
			Reference: ReferencePrevious,
		},
		Seed:           1,
		Classes:        2,
		Classification: true,
		Seeds:          []machine.Example{exampleOf("0 seed", 0), exampleOf("1 seed", 1)},
		Machine:        y.machine,
		Proposer:       y.proposer,
		PriorDensity:   y.prior.Density,
		Batch:          8,
		Progress:       func(int) {},
	}
	return y
}

// config returns the toy's config, with learners that are fitted to the examples that the chains start with.
func (y *toy) config() Config {
	config := y.Config
	for i := range y.Count {
		examples := y.Seeds
		if y.From.Steps > 0 {
			examples = y.From.chains[i].examples
		}
		learner := &toyLearner{fit: &toyFit{machine: y.machine, chain: i, examples: slices.Clone(examples)}}
		y.learners = append(y.learners, learner)
		config.Learners = append(config.Learners, learner)
	}
	return config
}

// run returns the trace, with its times left out, and the chains' examples.
func (y *toy) run(t *testing.T) (trace []Row, examples []machine.Example) {
	t.Helper()
	y.Record = func(r Row) error {
		r.Propose = 0
		r.Embed = 0
		r.Solve = 0
		r.Score = 0
		trace = append(trace, r)
		return nil
	}
	examples = check.Must(Run(t.Context(), y.config()))(t)
	return trace, examples
}
