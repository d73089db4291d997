package chain

import (
	"context"
	"maps"
	"slices"

	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/internal/contract"
)

// Snapshot is a [Trainer] and a [State] as plain values, which a checkpoint stores. It holds every vector and weight
// exactly, so a run that resumes from it repeats no call to a model.
type Snapshot struct {
	Features []machine.SavedBlock `json:"features"`
	// Width is the length of the points' vectors.
	Width int `json:"width"`
	// Points are in the order in which they were embedded, so the seeds' come first.
	Points []SavedPoint           `json:"points"`
	Seeds  []machine.SavedExample `json:"seeds"`
	Drawn  []int                  `json:"drawn"`

	Steps      int          `json:"steps"`
	Chains     []SavedChain `json:"chains"`
	Prefetched []SavedDraw  `json:"ahead"`
}

// SavedPoint is a text with its features. The rest of a snapshot refers to it by its ID.
type SavedPoint struct {
	ID    int    `json:"id"`
	Text  string `json:"text"`
	Text2 string `json:"text2,omitempty"`
	// Vector is stored in binary, beside the JSON.
	Vector []float32 `json:"-"`
}

// SavedChain is one chain. Its examples are those of its fit.
type SavedChain struct {
	Fit              machine.SavedFit `json:"fit"`
	Reference        machine.SavedFit `json:"reference"`
	Current          []int            `json:"current"`
	StepsSinceAccept int              `json:"calm"`
}

// SavedDraw is a candidate that was drawn for a later step.
type SavedDraw struct {
	Step      int                `json:"step"`
	Move      Move               `json:"move"`
	Candidate contract.Candidate `json:"candidate"`
	// Point is the ID of its point, or nil if it is unusable.
	Point *int `json:"point"`
}

// Snapshot returns the trainer and a state of its chains as plain values.
func (t *Trainer) Snapshot(state State) Snapshot {
	s := Snapshot{
		Features: t.Features.Save(),
		Width:    len(t.Seeds[0].Vector),
		Seeds:    machine.SaveExamples(t.Seeds),
		Drawn:    t.Drawn,
		Steps:    state.Steps,
	}
	points := map[int]*machine.Point{}
	for _, e := range t.Seeds {
		points[e.ID()] = e.Point
	}
	for _, c := range state.chains {
		for _, e := range c.examples {
			points[e.ID()] = e.Point
		}
		s.Chains = append(s.Chains, SavedChain{
			Fit:              c.fit.Save(),
			Reference:        c.previousChainFit.Save(),
			Current:          c.current,
			StepsSinceAccept: c.stepsSinceAccept,
		})
	}
	for _, d := range state.prefetched {
		saved := SavedDraw{Step: d.step, Move: d.move, Candidate: d.candidate}
		if d.point != nil {
			points[d.point.ID()] = d.point
			saved.Point = new(d.point.ID())
		}
		s.Prefetched = append(s.Prefetched, saved)
	}
	for _, id := range slices.Sorted(maps.Keys(points)) {
		p := points[id]
		s.Points = append(s.Points, SavedPoint{ID: id, Text: p.Text, Text2: p.Text2, Vector: p.Vector})
	}
	return s
}

// Restore undoes [Trainer.Snapshot]. It fits the kernels and the seeds again, which gives what it gave before, and
// takes the rest as it was saved. The error for a snapshot that does not suit the run is [machine.ErrInconsistent].
func (s Snapshot) Restore(
	ctx context.Context, o Options, design machine.Design, blocks []machine.Block,
) (*Trainer, State, error) {
	if !s.hasSizesFor(o) {
		return nil, State{}, machine.ErrInconsistent
	}
	features, err := machine.RestoreFeatures(ctx, blocks, s.Features, s.Width)
	if err != nil {
		return nil, State{}, err
	}
	estimator, points, err := s.restorePoints(ctx, design)
	if err != nil {
		return nil, State{}, err
	}
	seeds, err := design.Settings.RestoreExamples(s.Seeds, points)
	if err != nil {
		return nil, State{}, err
	}
	state, chainFits, err := s.restoreState(design.Settings, points)
	if err != nil {
		return nil, State{}, err
	}
	t := &Trainer{Estimator: estimator, Features: features, Seeds: seeds, Drawn: s.Drawn, options: o}
	return t, state, t.start(ctx, chainFits)
}

func (s Snapshot) hasSizesFor(o Options) bool {
	hasSeeds := len(s.Seeds) > 0 && len(s.Seeds) <= len(s.Points)
	hasSteps := s.Steps >= 0 && s.Steps <= o.Steps
	hasChains := s.Steps == 0 || len(s.Chains) == o.Count
	return hasSeeds && hasSteps && hasChains
}

// restorePoints puts the points in a new Gram cache, and returns them by the IDs that they had.
func (s Snapshot) restorePoints(
	ctx context.Context, design machine.Design,
) (*machine.Estimator, map[int]*machine.Point, error) {
	all := make([]contract.Point, len(s.Points))
	for i, p := range s.Points {
		all[i] = contract.Point{Item: contract.Item{Text: p.Text, Text2: p.Text2}, Vector: p.Vector}
	}
	// The kernels are fitted to the seeds alone, as they were the first time.
	estimator, seeds, err := machine.NewEstimator(ctx, design, all[:len(s.Seeds)])
	if err != nil {
		return nil, nil, err
	}
	others, err := estimator.Gram.Add(ctx, all[len(s.Seeds):])
	if err != nil {
		return nil, nil, err
	}
	byID := map[int]*machine.Point{}
	for i, p := range slices.Concat(seeds, others) {
		byID[s.Points[i].ID] = p
	}
	return estimator, byID, nil
}

// restoreState also returns each chain's fit. There are none before the first step.
func (s Snapshot) restoreState(
	settings machine.Settings, points map[int]*machine.Point,
) (State, []*machine.Fit, error) {
	state := State{Steps: s.Steps}
	if s.Steps == 0 {
		return state, nil, nil
	}
	var fits []*machine.Fit
	for _, saved := range s.Chains {
		fit, err := settings.RestoreFit(saved.Fit, points)
		if err != nil || !areIndices(saved.Current, len(fit.Examples)) {
			return State{}, nil, machine.ErrInconsistent
		}
		reference, err := settings.RestoreFit(saved.Reference, points)
		if err != nil {
			return State{}, nil, machine.ErrInconsistent
		}
		fits = append(fits, fit)
		state.chains = append(state.chains, chainState{
			examples:         fit.Examples,
			fit:              fit,
			previousChainFit: reference,
			current:          saved.Current,
			stepsSinceAccept: saved.StepsSinceAccept,
		})
	}
	for _, saved := range s.Prefetched {
		d := prefetchedDraw{step: saved.Step, move: saved.Move, candidate: saved.Candidate}
		if saved.Point != nil {
			d.point = points[*saved.Point]
		}
		state.prefetched = append(state.prefetched, d)
	}
	return state, fits, nil
}

// areIndices reports whether there are some values, and all are indices into a slice of the given length.
func areIndices(values []int, length int) bool {
	return len(values) > 0 && slices.Min(values) >= 0 && slices.Max(values) < length
}
