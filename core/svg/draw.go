package svg

import (
	"context"
	"time"

	"github.com/langkern/langkern/core/machine"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/random"
)

const (
	// Attempts is how many draws a step makes before it is given up.
	Attempts = 10
	// retryIndex numbers the prior's texts for second and later attempts, far beyond those for first ones.
	retryIndex = 1 << 30
)

// Move is a [plugin.Move] but for its support vectors, which follow from the chain and the step.
type Move struct {
	Parent plugin.Item
	Label  int
	Edits  int
	Seed   uint64
}

// drawer holds proposals that were drawn ahead of their step.
//
// A candidate is a function of its move, and a move of its position and the chain's state. So
// drawing early changes nothing: if the state has moved on, the move differs and is drawn afresh.
type drawer struct {
	// fresh has, for each step and chain, the first move of a proposer that ignores the state.
	fresh [][]Move
	// ahead has the draws for each step.
	ahead map[int]map[Move]*draw
}

// draw is a candidate, placed in the machine's space unless it was screened out when drawn.
type draw struct {
	plugin.Candidate
	point          *machine.Point
	kept           bool
	propose, embed time.Duration
}

// plan numbers each label's fresh texts in order, from where the seeds left off. Runs that differ
// only in their rule, or in their number of seeds, therefore share texts.
func (r *run) plan() {
	r.ahead = map[int]map[Move]*draw{}
	if r.q != plugin.QPrior {
		return
	}
	next := make([]int, r.Classes)
	copy(next, r.Drawn)
	r.fresh = make([][]Move, r.Steps)
	for step := range r.fresh {
		for chain := range r.Count {
			label := r.freshLabel(chain, step, 0)
			r.fresh[step] = append(r.fresh[step], Move{Label: label, Seed: textSeed(r.Seed, label, next[label])})
			next[label]++
		}
	}
}

func (r *run) freshLabel(chain, step, attempt int) int {
	return random.New(r.Seed, "label", chain, step, attempt).IntN(r.Classes)
}

// parent returns the index of xₜ for a draw.
func (r *run) parent(c *chain, step, attempt int) int {
	if r.Parent == ParentAlpha {
		return c.supportVector((c.index+step)%r.Classes, random.New(r.Seed, "parent", c.index, step, attempt).Float64())
	}
	return c.current[step%len(c.current)]
}

func (r *run) move(c *chain, step, attempt int) Move {
	switch {
	case r.q != plugin.QPrior:
		parent := c.examples[r.parent(c, step, attempt)]
		return Move{Parent: parent.Item, Label: parent.Label, Edits: parent.Edits, Seed: random.Seed(r.Seed, "move", c.index, step, attempt)}
	case attempt == 0:
		return r.fresh[step][c.index]
	}
	label := r.freshLabel(c.index, step, attempt)
	return Move{Label: label, Seed: textSeed(r.Seed, label, retryIndex+(step*r.Count+c.index)*Attempts+attempt)}
}

// missing returns the move that a step would next need drawn if the chain stayed as it is.
func (r *run) missing(c *chain, step int) (Move, bool) {
	for attempt := range Attempts {
		move := r.move(c, step, attempt)
		d, ok := r.ahead[step][move]
		if !ok {
			return move, true
		}
		if c.texts.screen(d.Candidate, r.Pair) == "" {
			break
		}
	}
	return Move{}, false
}

// draw makes sure that every chain's proposals for a step are there. When it has to call the
// proposer it fills the batch from later steps: for a proposer that follows the chain, only as many
// as the chain has now gone without a change, which bounds the draws wasted by those used.
func (r *run) draw(ctx context.Context, now int) error {
	end := min(r.Steps, now+r.Batch)
	if r.shows > 0 {
		end = min(end, now-now%r.Refresh+r.Refresh) // the support vectors after that are not known yet
	}
	for {
		var wanted []request
		for step := now; step < end && (step == now || len(wanted) > 0); step++ {
			for _, c := range r.chains {
				if len(wanted) < r.Batch && (r.q == plugin.QPrior || step-now <= c.calm) {
					if move, ok := r.missing(c, step); ok {
						wanted = append(wanted, request{c, step, move})
					}
				}
			}
		}
		if len(wanted) == 0 {
			return nil
		}
		if err := r.fetch(ctx, wanted); err != nil {
			return err
		}
		r.report(r.drawn(now))
	}
}

type request struct {
	chain *chain
	step  int
	move  Move
}

func (r *run) fetch(ctx context.Context, wanted []request) error {
	moves, support := make([]plugin.Move, len(wanted)), map[*chain][]plugin.Example{}
	for i, w := range wanted {
		if _, known := support[w.chain]; !known && r.shows > 0 {
			support[w.chain] = r.support(w.chain, w.step)
		}
		moves[i] = plugin.Move{Parent: w.move.Parent, Label: w.move.Label, Edits: w.move.Edits, Seed: w.move.Seed, Support: support[w.chain]}
	}
	began := time.Now()
	candidates, err := r.Proposer.Propose(ctx, moves)
	if err != nil {
		return err
	}
	share := time.Since(began) / time.Duration(len(moves))

	var usable []*draw
	var items []plugin.Item
	for i, w := range wanted {
		d := &draw{Candidate: candidates[i], propose: share}
		// A chain's texts only grow, so what is screened out now will be at its step too.
		if r.hold(w.step, w.move, d); w.chain.texts.screen(d.Candidate, r.Pair) == "" {
			usable, items = append(usable, d), append(items, d.Item)
		}
	}
	began = time.Now()
	points, err := r.Machine.Place(ctx, items)
	for i, p := range points {
		usable[i].point, usable[i].embed = p, time.Since(began)/time.Duration(len(points))
	}
	return err
}

// support draws the support vectors that a chain shows its proposer until the chains next meet. They
// stay the same so that proposals can be drawn in bulk, and share their prompt.
func (r *run) support(c *chain, step int) (out []plugin.Example) {
	fit := r.chains[(c.index+1)%len(r.chains)].frozen // its own, as it was when they met
	examples, alphas := c.examples[:fit.Stats().Examples], make([][]float64, r.Classes)
	for label := range alphas {
		alphas[label] = make([]float64, len(examples))
	}
	for i, e := range examples {
		if r.Unclassified || fit.Judge(e.Point).Label == e.Label {
			alphas[e.Label][i] = fit.Alpha(i)
		}
	}
	rng := random.New(r.Seed, "support", c.index, step/r.Refresh)
	for range r.shows {
		for label := range alphas {
			if i := random.Choose(alphas[label], rng.Float64()); i >= 0 {
				out, alphas[label][i] = append(out, plugin.Example{Item: examples[i].Item, Label: label}), 0
			}
		}
	}
	return out
}

func (r *run) hold(step int, move Move, d *draw) {
	if r.ahead[step] == nil {
		r.ahead[step] = map[Move]*draw{}
	}
	r.ahead[step][move] = d
}

// release forgets a finished step's draws.
func (r *run) release(step int) {
	for _, d := range r.ahead[step] {
		if d.point != nil && !d.kept {
			r.Machine.Forget(d.point)
		}
	}
	delete(r.ahead, step)
}
