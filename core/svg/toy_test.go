package svg

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/langkern/langkern/core/machine"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/random"
)

// The toy world has five states on a ring, with a fixed α, p(y | x) and p₀ for each. A text is its
// state's digit and a serial number, so that a return to a state is no duplicate.
var (
	toyAlpha = []float64{1, 2, 4, 2.5, 0.5}
	toyP     = []float64{0.95, 0.55, 0.5, 0.9, 0.99}
	toyPrior = []float64{0.4, 0.1, 0.1, 0.1, 0.3}
)

const states = 5

func state(item plugin.Item) int { return int(item.Text[0] - '0') }

// toyMachine gives every point the label 1 and its state's α, whatever else it holds.
type toyMachine struct {
	seeds []machine.Example
	// decision, if set, replaces the decision value of 0.5.
	decision  func(f *toyFit, p *machine.Point) float64
	alpha     []float64
	learners  int
	forgotten int
}

func (m *toyMachine) Place(_ context.Context, items []plugin.Item) (out []*machine.Point, _ error) {
	for _, item := range items {
		out = append(out, &machine.Point{Point: plugin.Point{Item: item}})
	}
	return out, nil
}
func (m *toyMachine) Forget(*machine.Point) { m.forgotten++ }
func (m *toyMachine) Sparse() bool          { return true }
func (m *toyMachine) Learner(_ context.Context, from Fit) (Learner, error) {
	if from != nil {
		return &toyLearner{fit: from.(*toyFit)}, nil
	}
	m.learners++
	return &toyLearner{fit: &toyFit{machine: m, chain: m.learners - 1, examples: slices.Clone(m.seeds)}}, nil
}

type toyFit struct {
	machine  *toyMachine
	chain    int
	examples []machine.Example
}

func (f *toyFit) Alpha(i int) float64  { return f.machine.alpha[state(f.examples[i].Item)] }
func (f *toyFit) Stats() machine.Stats { return machine.Stats{Examples: len(f.examples)} }
func (f *toyFit) Judge(p *machine.Point) machine.Verdict {
	v := machine.Verdict{Decision: 0.5, LogProbs: slices.Repeat([]float64{math.Log(toyP[state(p.Item)])}, 2)}
	if f.machine.decision != nil {
		v.Decision = f.machine.decision(f, p)
	}
	if v.Margins = []float64{-v.Decision, v.Decision}; v.Decision > 0 {
		v.Label = 1
	}
	return v
}

type toyLearner struct {
	fit, tried    *toyFit
	tries, tuning int
}

func (l *toyLearner) Fit() Fit                   { return l.fit }
func (l *toyLearner) Keep()                      { l.fit = l.tried }
func (l *toyLearner) Tune(context.Context) error { l.tuning++; return nil }
func (l *toyLearner) Try(_ context.Context, e machine.Example) (Fit, error) {
	l.tries++
	l.tried = &toyFit{l.fit.machine, l.fit.chain, append(l.fit.examples, e)}
	return l.tried, nil
}

// toyProposer steps right four times as often as left or, as QPrior, draws from p₀.
type toyProposer struct {
	q plugin.Q
	// write, if set, replaces the candidates.
	write         func(plugin.Move) plugin.Candidate
	calls, scored int
	shows         int
	err           error
}

func (p *toyProposer) Traits() plugin.Traits {
	return plugin.Traits{Q: p.q, Scores: true, Shows: p.shows}
}

func (p *toyProposer) row(from plugin.Item) []float64 {
	if p.q == plugin.QPrior {
		return toyPrior
	}
	row := make([]float64, states)
	row[(state(from)+1)%states], row[(state(from)+states-1)%states] = 0.8, 0.2
	return row
}

func (p *toyProposer) Propose(_ context.Context, moves []plugin.Move) (out []plugin.Candidate, _ error) {
	p.calls++
	for _, m := range moves {
		to := random.Choose(p.row(m.Parent), random.New(m.Seed, "toy").Float64())
		c := plugin.Candidate{Item: plugin.Item{Text: fmt.Sprint(to, " ", m.Seed)}}
		if p.write != nil {
			c = p.write(m)
		}
		out = append(out, c)
	}
	return out, p.err
}

func (p *toyProposer) Density(_ context.Context, transitions []plugin.Transition) (out []plugin.Density, _ error) {
	p.scored += len(transitions)
	for _, t := range transitions {
		out = append(out, plugin.Density{
			Forward:  plugin.LogProb{Sum: math.Log(p.row(t.From)[state(t.To)]), Terms: 2},
			Backward: plugin.LogProb{Sum: math.Log(p.row(t.To)[state(t.From)]), Terms: 4},
		})
	}
	return out, nil
}

// toy is a run that a test may change before it calls run.
type toy struct {
	Config
	machine  *toyMachine
	proposer *toyProposer
}

func newToy(q plugin.Q, steps int) *toy {
	m, p := &toyMachine{alpha: toyAlpha}, &toyProposer{q: q}
	for label, text := range []string{"0 seed", "1 seed"} {
		m.seeds = append(m.seeds, machine.Example{Point: &machine.Point{Point: plugin.Point{Item: plugin.Item{Text: text}}}, Label: label})
	}
	return &toy{machine: m, proposer: p, Config: Config{
		Options: Options{
			Count: 1, Steps: steps, Refresh: 10, Accept: AcceptMH, Density: DensityExact,
			Parent: ParentLast, Label: LabelPredicted, Reference: ReferencePrevious,
		},
		Seed: 1, Classes: 2, Seeds: m.seeds, Machine: m, Proposer: p, Batch: 8,
		PriorDensity: (&toyProposer{q: plugin.QPrior}).Density, Progress: func(int) {},
	}}
}

func (y *toy) run(t *testing.T) (rows []Row, result Result) {
	t.Helper()
	y.Record = func(r Row) error {
		r.Propose, r.Embed, r.Solve, r.Score = 0, 0, 0, 0
		rows = append(rows, r)
		return nil
	}
	result = check.Must(Run(t.Context(), y.Config))(t)
	return rows, result
}
