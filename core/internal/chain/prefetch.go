package chain

import (
	"context"
	"time"

	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/internal/contract"
)

// prefetcher draws and embeds candidates before their step, because models are much faster in batches.
//
// Drawing early cannot change the result. A candidate depends only on its move, and the prefetcher guesses that a
// chain will stay where it is. If the chain has moved on by that step, it asks for another move, which is drawn then.
type prefetcher struct {
	sampler *sampler
	// draws has what has been drawn, by step and then by move.
	draws map[int]map[Move]*draw
	// reported is the highest progress that has been reported.
	reported int
}

// draw is the candidate that a move gave.
type draw struct {
	contract.Candidate
	move Move
	// point is nil if the candidate was already unusable when it was drawn.
	point *machine.Point
	// kept says that the point has joined a chain.
	kept bool

	proposeTime, embedTime time.Duration
}

// request is a move that a chain will probably make at a step.
type request struct {
	chain *chain
	step  int
	move  Move
}

func newPrefetcher(s *sampler) *prefetcher {
	return &prefetcher{sampler: s, draws: map[int]map[Move]*draw{}}
}

// prepare draws every candidate that the chains need for a step. It fills up each batch from later steps.
func (p *prefetcher) prepare(ctx context.Context, step int) error {
	for {
		batch := p.nextBatch(step)
		if len(batch) == 0 {
			return nil
		}
		if err := p.fetch(ctx, batch); err != nil {
			return err
		}
		p.reportProgress(step*p.sampler.Count + p.countReady())
	}
}

// get returns the draw for a move of a step that has been prepared.
func (p *prefetcher) get(step int, move Move) *draw {
	return p.draws[step][move]
}

func (p *prefetcher) put(step int, d *draw) {
	if p.draws[step] == nil {
		p.draws[step] = map[Move]*draw{}
	}
	p.draws[step][d.move] = d
}

// finishStep frees the step's draws that joined no chain.
func (p *prefetcher) finishStep(step int) {
	for _, d := range p.draws[step] {
		if d.point != nil && !d.kept {
			p.sampler.Machine.Forget(d.point)
		}
	}
	delete(p.draws, step)
	p.reportProgress((step + 1) * p.sampler.Count)
}

// nextBatch returns the moves to draw next. It is empty once the present step lacks nothing.
func (p *prefetcher) nextBatch(now int) []request {
	s := p.sampler
	var batch []request
	for step := now; step < p.horizon(now); step++ {
		for _, c := range s.chains {
			if len(batch) == s.Batch {
				return batch
			}
			if !p.worthDrawing(c, step-now) {
				continue
			}
			if move, missing := p.missingMove(c, step); missing {
				batch = append(batch, request{chain: c, step: step, move: move})
			}
		}
		if len(batch) == 0 {
			return nil
		}
	}
	return batch
}

// horizon returns the first step that is too far ahead to draw for.
func (p *prefetcher) horizon(now int) int {
	s := p.sampler
	end := min(s.Steps, now+s.Batch)
	if s.Proposer.Traits().Shows > 0 {
		// The support vectors that the proposer is shown change at each refresh.
		nextRefresh := now - now%s.Refresh + s.Refresh
		return min(end, nextRefresh)
	}
	return end
}

// worthDrawing reports whether to draw a chain's candidate so many steps before it is needed.
//
// A candidate that is written from a parent is wasted if the chain moves first. So the prefetcher looks only as far
// ahead as the chain has already stood still. It then wastes no more draws than it uses.
func (p *prefetcher) worthDrawing(c *chain, stepsAhead int) bool {
	return !p.sampler.source.usesParent() || stepsAhead <= c.stepsSinceAccept
}

// mostDrawsPerStep bounds the draws that one chain's step can cause. See [prefetcher.worthDrawing].
func mostDrawsPerStep(s source) int {
	if s.usesParent() {
		return 2 * maxAttempts
	}
	return maxAttempts
}

// missingMove returns the next move that has to be drawn for a step, if the chain stays as it is until then.
func (p *prefetcher) missingMove(c *chain, step int) (move Move, missing bool) {
	for attempt := range maxAttempts {
		move := p.sampler.source.move(c, step, attempt)
		d := p.get(step, move)
		if d == nil {
			return move, true
		}
		if p.usable(c, d) {
			break
		}
	}
	return Move{}, false
}

func (p *prefetcher) usable(c *chain, d *draw) bool {
	return c.texts.screen(d.Candidate, p.sampler.Pair) == ""
}

// fetch draws a batch of candidates, and embeds those that are usable.
func (p *prefetcher) fetch(ctx context.Context, batch []request) error {
	moves := p.movesOf(batch)
	began := time.Now()
	candidates, err := p.sampler.Proposer.Propose(ctx, moves)
	if err != nil {
		return err
	}
	proposeTime := timeEach(began, len(batch))

	var usable []*draw
	for i, r := range batch {
		d := &draw{Candidate: candidates[i], move: r.move, proposeTime: proposeTime}
		p.put(r.step, d)
		// A chain only ever gains texts, so a candidate that is unusable now will still be so at its step.
		if p.usable(r.chain, d) {
			usable = append(usable, d)
		}
	}
	return p.embed(ctx, usable)
}

// movesOf returns a batch as the proposer takes it.
func (p *prefetcher) movesOf(batch []request) []contract.Move {
	moves := make([]contract.Move, len(batch))
	// A batch ends before the support vectors change, so each chain's are drawn once.
	supportOf := map[*chain][]contract.Example{}
	for i, r := range batch {
		if _, known := supportOf[r.chain]; !known {
			supportOf[r.chain] = p.sampler.supportToShow(r.chain, r.step)
		}
		moves[i] = r.move.request(supportOf[r.chain])
	}
	return moves
}

func (p *prefetcher) embed(ctx context.Context, draws []*draw) error {
	items := make([]contract.Item, len(draws))
	for i, d := range draws {
		items[i] = d.Item
	}
	began := time.Now()
	points, err := p.sampler.Machine.Embed(ctx, items)
	if err != nil {
		return err
	}
	for i, d := range draws {
		d.point = points[i]
		d.embedTime = timeEach(began, len(draws))
	}
	return nil
}

// countReady counts the steps, over all chains, that have not been taken and already have their candidate.
func (p *prefetcher) countReady() int {
	ready := 0
	for step := range p.draws {
		for _, c := range p.sampler.chains {
			if _, missing := p.missingMove(c, step); !missing {
				ready++
			}
		}
	}
	return ready
}

// reportProgress never lets progress go back, and leaves the very last step for [Run] to report.
func (p *prefetcher) reportProgress(steps int) {
	s := p.sampler
	steps = min(steps, s.Steps*s.Count-1)
	if steps > p.reported {
		p.reported = steps
		s.Progress(steps)
	}
}
