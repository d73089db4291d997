package runner

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/langkern/langkern/core/machine"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/svg"
	"github.com/langkern/langkern/core/trace"
)

// restShare is how many times as long as a checkpoint took the run works before it writes another.
const restShare = 20

// keeper holds a run's last whole state, and writes it now and then, and when the run is stopped.
type keeper struct {
	*run
	w *workbench

	state svg.State
	tally trace.Tally
	rows  int
	// saved says that the state is on disk. written is when the last checkpoint was, and took how long that took.
	saved   bool
	written time.Time
	took    time.Duration
}

func (k *keeper) reached(state svg.State) error {
	k.state, k.rows, k.saved = state, len(k.run.rows), false
	k.tally = trace.Tally{
		Seconds: time.Since(k.began).Seconds(), Usage: k.session.Usage(), Notes: slices.Clip(k.Notes),
		LabelledRows: k.LabelledRows, UnlabelledRows: k.UnlabelledRows, Truncated: k.w.features.Truncated,
		SharedTexts: k.SharedTexts, UnreadableSeeds: k.unreadableSeeds,
	}
	// Counting from the run's start keeps slow seeds from going unsaved.
	since := time.Since(k.written)
	if state.Steps == 0 {
		since = time.Since(k.began)
	}
	if k.every == 0 || since >= max(k.every, restShare*k.took) {
		if err := k.write(); err != nil {
			return err
		}
	}
	return k.meter.Halted()
}

func (k *keeper) write() error {
	if k.saved {
		return nil
	}
	began := time.Now()
	err := k.folder.Write(result.CheckpointFile, k.checkpoint().Encode)
	if err == nil && k.checkpointed != nil {
		err = k.checkpointed()
	}
	k.saved, k.written, k.took = true, time.Now(), time.Since(began)
	return err
}

func (k *keeper) checkpoint() *trace.Checkpoint {
	c := &trace.Checkpoint{
		Format: trace.CheckpointFormat, ID: k.ID, Revisions: k.revisions, Tally: k.tally, Features: k.w.features.Save(), Width: len(k.w.seeds[0].Vector),
		Seeds: machine.SaveExamples(k.w.seeds), Drawn: k.w.drawn, Steps: k.state.Steps, Trace: k.run.rows[:k.rows],
	}
	points := map[int]*machine.Point{}
	for _, e := range k.w.seeds {
		points[e.ID()] = e.Point
	}
	for _, chain := range k.state.Chains {
		for _, e := range chain.Examples {
			points[e.ID()] = e.Point
		}
		c.Chains = append(c.Chains, trace.SavedChain{
			Fit: chain.Fit.(*machine.Fit).Save(), Reference: chain.Reference.(*machine.Fit).Save(), Current: chain.Current, Calm: chain.Calm,
		})
	}
	for _, d := range k.state.Ahead {
		saved := trace.SavedDraw{Step: d.Step, Move: d.Move, Candidate: d.Candidate}
		if d.Point != nil {
			points[d.Point.ID()], saved.Point = d.Point, new(d.Point.ID())
		}
		c.Ahead = append(c.Ahead, saved)
	}
	for _, id := range slices.Sorted(maps.Keys(points)) {
		p := points[id]
		c.Points = append(c.Points, trace.SavedPoint{ID: id, Text: p.Text, Text2: p.Text2, Vector: p.Vector})
	}
	return c
}

// resume returns where the run's checkpoint left off, or a nil workbench if it has none to use.
func (r *run) resume(ctx context.Context) (w *workbench, from svg.State, _ error) {
	data, err := r.folder.ReadFile(result.CheckpointFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, from, nil
	} else if err != nil {
		return nil, from, err
	}
	c, damage := trace.DecodeCheckpoint(data)
	switch {
	case damage != nil:
	case c.Format > trace.CheckpointFormat:
		return nil, from, &result.NewerError{Path: r.folder.Path(result.CheckpointFile), Format: c.Format, Ours: trace.CheckpointFormat}
	case c.ID != r.ID && r.Dir == result.RunDir(r.ID):
		damage = errors.New("it is of the run " + c.ID)
	case !r.madeWithSameWeights(c.ID, c.Revisions):
		r.log.Info().Msg("the checkpoint was made with other weights or plugins, so the run begins again")
		return nil, from, nil
	default:
		if w, from, err = r.restore(ctx, c); !errors.Is(err, machine.ErrUnfit) {
			return w, from, err
		}
		damage = err
	}
	const aside = result.CheckpointFile + ".damaged"
	r.note("the checkpoint was damaged (%v), so the run began again; it is kept as %s", damage, aside)
	return nil, svg.State{}, r.folder.Rename(result.CheckpointFile, aside)
}

// restore fits the kernels and the seeds again, which gives what it gave before, and takes the rest as saved.
func (r *run) restore(ctx context.Context, c *trace.Checkpoint) (*workbench, svg.State, error) {
	options, state := r.spec.Chain, svg.State{Steps: c.Steps}
	if len(c.Seeds) == 0 || len(c.Seeds) > len(c.Points) || c.Steps < 0 || c.Steps > options.Steps || (c.Steps > 0 && len(c.Chains) != options.Count) {
		return nil, state, machine.ErrUnfit
	}
	w, points, err := r.replace(ctx, c)
	if err != nil {
		return nil, state, err
	}
	for _, saved := range c.Chains {
		fit, err := w.settings.RestoreFit(saved.Fit, points)
		reference, other := w.settings.RestoreFit(saved.Reference, points)
		if err != nil || other != nil || len(saved.Current) == 0 || slices.Min(saved.Current) < 0 || slices.Max(saved.Current) >= len(fit.Examples) {
			return nil, state, machine.ErrUnfit
		}
		state.Chains = append(state.Chains, svg.ChainState{Examples: fit.Examples, Fit: fit, Reference: reference, Current: saved.Current, Calm: saved.Calm})
	}
	for _, d := range c.Ahead {
		state.Ahead = append(state.Ahead, svg.Draw{Step: d.Step, Move: d.Move, Candidate: d.Candidate, Point: points[*cmp.Or(d.Point, new(-1))]})
	}
	r.rows, r.Notes, r.LabelledRows, r.UnlabelledRows = c.Trace, append(r.Notes, c.Notes...), c.LabelledRows, c.UnlabelledRows
	r.began, w.features.Truncated = r.began.Add(-time.Duration(c.Seconds*float64(time.Second))), c.Truncated
	r.SharedTexts = c.SharedTexts
	r.unreadableSeeds = c.UnreadableSeeds
	r.session.SetUsage(c.Usage)
	r.log.Info().Int("steps", c.Steps).Msg("resumed")
	return w, state, nil
}

// replace places a checkpoint's points in a new space, and returns them by the ids that they had.
func (r *run) replace(ctx context.Context, c *trace.Checkpoint) (*workbench, map[int]*machine.Point, error) {
	features, err := machine.RestoreFeatures(ctx, blocksOf(r.spec, r.used), c.Features, c.Width)
	if err != nil {
		return nil, nil, err
	}
	all := make([]plugin.Point, len(c.Points))
	for i, p := range c.Points {
		all[i] = plugin.Point{Item: plugin.Item{Text: p.Text, Text2: p.Text2}, Vector: p.Vector}
	}
	b, placed, err := r.newBench(ctx, r.session, r.spec.Settings(), all[:len(c.Seeds)])
	if err != nil {
		return nil, nil, err
	}
	later, err := b.Add(ctx, all[len(c.Seeds):])
	if err != nil {
		return nil, nil, err
	}
	points := map[int]*machine.Point{}
	for i, p := range append(placed, later...) {
		points[c.Points[i].ID] = p
	}
	w := &workbench{bench: b, features: features, options: r.spec.Chain, drawn: c.Drawn}
	if w.seeds, err = b.settings.RestoreExamples(c.Seeds, points); err == nil {
		w.onSeeds, err = w.learn(ctx, w.seeds)
	}
	return w, points, err
}
