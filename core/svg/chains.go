package svg

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/langkern/langkern/core/machine"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/random"
)

// Result is where the chains ended.
type Result struct {
	// Pool is the union of the chains' examples, seeds first.
	Pool     []machine.Example
	Learners []Learner
}

// run is the chains in progress.
type run struct {
	Config
	q      plugin.Q
	shows  int
	chains []*chain
	drawer
	reported int
}

// chain is one chain's state.
type chain struct {
	index    int
	learner  Learner
	examples []machine.Example
	texts    textSet
	// current has the index of xₜ: one for each class where proposals inherit their parent's label.
	current []int
	// frozen is the reference classifier g, unless the chain is its own.
	frozen Fit
	// calm counts the steps since the fit last changed.
	calm int
}

// Run takes the chains through their steps, side by side.
func Run(ctx context.Context, config Config) (Result, error) {
	result := Result{Pool: config.Seeds}
	if !config.Runs() {
		return result, nil
	}
	r := &run{Config: config, q: config.Proposer.Traits().Q, shows: config.Proposer.Traits().Shows}
	r.plan()
	if err := r.start(ctx); err != nil {
		return result, err
	}
	for _, c := range r.chains {
		result.Learners = append(result.Learners, c.learner)
	}
	for step := r.From.Steps; step < r.Steps; step++ {
		if step%r.Refresh == 0 {
			if err := r.meet(ctx); err != nil {
				return result, err
			}
		}
		if err := r.step(ctx, step); err != nil {
			return result, err
		}
		if r.report((step + 1) * r.Count); r.Reached != nil {
			if err := r.Reached(r.state(step + 1)); err != nil {
				return result, err
			}
		}
	}
	r.Progress(r.Steps * r.Count)
	result.Pool = r.pool()
	return result, nil
}

func (r *run) newChain(index int, learner Learner) *chain {
	c := &chain{index: index, learner: learner, examples: slices.Clone(r.Seeds), texts: textsOf(r.Seeds)}
	points := 1
	if r.Label != LabelPredicted && r.q != plugin.QPrior {
		points = r.Classes
	}
	for i := range points {
		c.current = append(c.current, c.supportVector((index+i)%r.Classes, random.New(r.Seed, "start", index, i).Float64()))
	}
	return c
}

// supportVector draws an example of a class in proportion to α, or uniformly if none has any.
func (c *chain) supportVector(class int, u float64) int {
	fit := c.learner.Fit()
	alphas, members := make([]float64, len(c.examples)), make([]float64, len(c.examples))
	for i, e := range c.examples {
		if e.Label == class {
			alphas[i], members[i] = fit.Alpha(i), 1
		}
	}
	if i := random.Choose(alphas, u); i >= 0 {
		return i
	}
	return random.Choose(members, u)
}

// meet tunes every chain, and gives each a frozen copy of the one before it as its reference.
func (r *run) meet(ctx context.Context) error {
	if err := r.each(func(c *chain) error { return c.learner.Tune(ctx) }); err != nil {
		return err
	}
	for i, c := range r.chains {
		r.chains[(i+1)%len(r.chains)].frozen = c.learner.Fit()
	}
	return nil
}

// SideBySide returns how many of some chains work at once. One more than the cores lets a chain compute
// while the others wait for the solver, and any further one would only hold its search in memory.
func SideBySide(chains int) int { return min(chains, runtime.GOMAXPROCS(0)+1) }

// each does some work on all chains, several at once.
func (r *run) each(work func(*chain) error) error {
	errs := make([]error, len(r.chains))
	turns := make(chan struct{}, SideBySide(len(r.chains)))
	var all sync.WaitGroup
	for i, c := range r.chains {
		turns <- struct{}{}
		all.Go(func() {
			defer func() { <-turns }()
			errs[i] = work(c)
		})
	}
	all.Wait()
	return cmp.Or(errs...)
}

func (r *run) pool() []machine.Example {
	var pool []machine.Example
	first := map[plugin.Item]bool{}
	for _, c := range r.chains {
		for _, e := range c.examples {
			if key := Key(e.Item); !first[key] {
				pool, first[key] = append(pool, e), true
			}
		}
	}
	return pool
}

// drawn counts the chains' steps that are finished, as those before now are, or have their proposal.
func (r *run) drawn(now int) int {
	done := now * r.Count
	for step := range r.ahead {
		for _, c := range r.chains {
			if _, lacking := r.missing(c, step); !lacking {
				done++
			}
		}
	}
	return done
}

func (r *run) report(done int) {
	if done = min(done, r.Steps*r.Count-1); done > r.reported {
		r.reported = done
		r.Progress(done)
	}
}
