package chain

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/langkern/langkern/core/internal/machine"
)

// maxAttempts is how many unusable candidates a chain may draw before it gives up a step.
const maxAttempts = 10

// Config describes a run of the chains.
type Config struct {
	Options
	// Seed decides every random choice.
	Seed    uint64
	Classes int
	// Pair says that each item has two texts.
	Pair bool
	// Classification is false in regression and one-class tasks, where a point has no wrong side to be on.
	// The options must then inherit labels, and leave out the probabilities.
	Classification bool

	// Seeds are the examples that every chain starts with.
	Seeds []machine.Example
	// Drawn counts, for each label, the texts that were drawn from the prior to find the seeds.
	Drawn   []int
	Machine Machine
	// Learners has one learner for each chain, fitted to the examples that the chain starts or resumes with.
	Learners []Learner
	Proposer Proposer
	// PriorDensity computes p₀. It is called only if the rule needs p₀ and the proposer does not draw from it.
	PriorDensity DensityFunc

	// Batch is the most candidates that are drawn at once. It does not change the result.
	Batch int
	// Record is given every proposal, in order of step, chain and attempt.
	Record func(Row) error
	// Progress is told how many steps are done, over all chains. A step counts as soon as its candidate has been
	// drawn, because drawing takes most of the time.
	Progress func(steps int)
	// AfterStep, if set, is given the state after each step. An error from it ends the run.
	AfterStep func(State) error
	// From is a state that AfterStep was given. The run resumes from there, exactly as the first one went on.
	From State
}

// Run takes the chains through all their steps. It returns the union of their examples, with the seeds first.
func Run(ctx context.Context, config Config) ([]machine.Example, error) {
	if !config.Runs() {
		return config.Seeds, nil
	}
	s := newSampler(config)
	for t := s.From.Steps; t < s.Steps; t++ {
		if t%s.Refresh == 0 {
			if err := s.refresh(ctx); err != nil {
				return nil, err
			}
		}
		if err := s.step(ctx, t); err != nil {
			return nil, err
		}
		s.prefetcher.finishStep(t)
		if s.AfterStep != nil {
			if err := s.AfterStep(s.state(t + 1)); err != nil {
				return nil, err
			}
		}
	}
	s.Progress(s.Steps * s.Count)
	return s.union(), nil
}

// sampler is the chains in progress, with the variants of the method that the options chose.
type sampler struct {
	Config
	chains []*chain

	source       source
	chooseParent parentChooser
	labeller     labeller
	rule         rule
	// referenceOf returns a chain's reference classifier g.
	referenceOf func(*chain) Fit

	prefetcher *prefetcher
}

func newSampler(config Config) *sampler {
	s := &sampler{
		Config:       config,
		source:       newSource(config),
		chooseParent: newParentChooser(config),
		labeller:     newLabeller(config.Options),
		rule:         newRule(config),
		referenceOf:  func(c *chain) Fit { return c.previousChainFit },
	}
	if config.Reference == ReferenceOwn {
		s.referenceOf = func(c *chain) Fit { return c.learner.Fit() }
	}
	s.prefetcher = newPrefetcher(s)

	if config.From.Steps > 0 {
		s.resume(config.From)
		return s
	}
	currentPoints := config.CurrentPoints()
	for i := range config.Count {
		s.chains = append(s.chains, newChain(config, i, currentPoints))
	}
	return s
}

// CurrentPoints returns how many current points each chain has, which its steps use in turn.
//
// A chain whose candidates inherit their parent's label would never leave its first class. So it keeps a current point
// in every class.
func (c Config) CurrentPoints() int {
	if newSource(c).usesParent() && newLabeller(c.Options).inherits() {
		return c.Classes
	}
	return 1
}

// refresh tunes every chain, and hands its fit to the next chain as a reference classifier.
func (s *sampler) refresh(ctx context.Context) error {
	err := inParallel(s.chains, func(c *chain) error {
		return c.learner.Tune(ctx)
	})
	if err != nil {
		return err
	}
	for i, c := range s.chains {
		next := s.chains[(i+1)%len(s.chains)]
		next.previousChainFit = c.learner.Fit()
	}
	return nil
}

// union returns the examples of all chains. Of two with the same text, it keeps the first.
func (s *sampler) union() []machine.Example {
	var examples []machine.Example
	seen := textSet{}
	for _, c := range s.chains {
		for _, e := range c.examples {
			if seen.add(e.Item) {
				examples = append(examples, e)
			}
		}
	}
	return examples
}

// Parallelism returns how many of some chains work at the same time.
//
// It is one more than the number of cores, so that a chain can compute while the others wait for the solver.
// Any further chain would only hold its search in memory.
func Parallelism(chains int) int {
	return min(chains, runtime.GOMAXPROCS(0)+1)
}

// solveInParallel is [inParallel] for proposals. It records the time that each one took.
func solveInParallel(proposals []*proposal, work func(*proposal) error) error {
	return inParallel(proposals, func(p *proposal) error {
		began := time.Now()
		err := work(p)
		p.Solve = time.Since(began)
		return err
	})
}

// inParallel calls work on every item, several at a time. It returns the error of the first item that failed.
func inParallel[T any](items []T, work func(T) error) error {
	errs := make([]error, len(items))
	slots := make(chan struct{}, Parallelism(len(items)))
	var all sync.WaitGroup
	for i, item := range items {
		slots <- struct{}{}
		all.Go(func() {
			errs[i] = work(item)
			<-slots
		})
	}
	all.Wait()
	return cmp.Or(errs...)
}
