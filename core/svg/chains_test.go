package svg

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/core/machine"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/check"
)

// distance is the total variation between the states that a chain was in and the product of factors.
func distance(rows []Row, factors ...[]float64) float64 {
	visits, target := make([]float64, states), slices.Repeat([]float64{1}, states)
	for _, r := range rows {
		visits[state(r.Parent.Item)] += 1 / float64(len(rows))
	}
	for _, f := range factors {
		floats.Mul(target, f)
	}
	floats.Scale(1/floats.Sum(target), target)
	return floats.Distance(visits, target, 1) / 2
}

func TestChainVisitsStatesAsOftenAsItsTargetSays(t *testing.T) {
	const steps, near, far = 30000, 0.025, 0.08
	for name, c := range map[string]struct {
		q      plugin.Q
		change func(*Options)
		target [][]float64
		wrong  bool
	}{
		"Eq. 9":                      {plugin.QExact, func(*Options) {}, [][]float64{toyAlpha}, false},
		"without the q terms":        {plugin.QExact, func(o *Options) { o.Density = DensitySymmetric }, [][]float64{toyAlpha}, true},
		"the alpha rule":             {plugin.QExact, func(o *Options) { o.Accept = AcceptAlpha }, [][]float64{toyAlpha}, true},
		"with probability":           {plugin.QExact, func(o *Options) { o.Probability = true }, [][]float64{toyAlpha, toyP}, false},
		"with the prior":             {plugin.QExact, func(o *Options) { o.Prior = true }, [][]float64{toyAlpha, toyPrior}, false},
		"fresh":                      {plugin.QPrior, func(*Options) {}, [][]float64{toyAlpha}, false},
		"fresh with the prior":       {plugin.QPrior, func(o *Options) { o.Prior = true }, [][]float64{toyAlpha, toyPrior}, false},
		"fresh under the alpha rule": {plugin.QPrior, func(o *Options) { o.Accept = AcceptAlpha }, [][]float64{toyAlpha, toyPrior}, false},
	} {
		t.Run(name, func(t *testing.T) {
			y := newToy(c.q, steps)
			c.change(&y.Options)
			rows, _ := y.run(t)
			d := distance(rows, c.target...)
			if t.Logf("distance %.3f", d); (c.wrong && d < far) || (!c.wrong && d > near) {
				t.Error("that is on the wrong side of the limit")
			}
		})
	}
}

func TestBatchSizeChangesNothing(t *testing.T) {
	for _, q := range []plugin.Q{plugin.QExact, plugin.QPrior} {
		for _, parent := range []string{ParentLast, ParentAlpha} {
			var first []Row
			for _, batch := range []int{1, 3, 64} {
				y := newToy(q, 40)
				y.Count, y.Batch, y.Parent, y.Label = 3, batch, parent, LabelInherited
				if rows, _ := y.run(t); first == nil {
					first = rows
				} else if !reflect.DeepEqual(rows, first) {
					t.Errorf("%s, parent %s: a batch of %d gives another trace", q, parent, batch)
				}
			}
		}
	}
}

func TestFreshIsDrawnInFullBatchesAndNeverScoredUnderThePrior(t *testing.T) {
	y := newToy(plugin.QPrior, 32)
	y.Count, y.Batch, y.Prior = 4, 64, true
	var progress []int
	y.Progress = func(done int) { progress = append(progress, done) }
	rows, result := y.run(t)
	if y.proposer.calls != 2 || y.proposer.scored != 0 || !slices.Equal(progress, []int{64, 127, 128}) {
		t.Errorf("%d calls, %d scored, progress %v", y.proposer.calls, y.proposer.scored, progress)
	}
	if kept := len(result.Pool) - len(y.Seeds); kept == 0 || kept+y.machine.forgotten != len(rows) {
		t.Errorf("of %d points, %d were kept and %d forgotten", len(rows), kept, y.machine.forgotten)
	}
}

func TestPerTokenDensityTakesMeans(t *testing.T) {
	y := newToy(plugin.QExact, 1)
	y.Density = DensityPerToken
	rows, _ := y.run(t)
	forward := y.proposer.row(rows[0].Parent.Item)[state(rows[0].Item)]
	check.Near(t, "forward", *rows[0].LogQForward, math.Log(forward)/2, 1e-12)
	check.Near(t, "backward", *rows[0].LogQBackward, math.Log(1-forward)/4, 1e-12)
}

func TestScreenedDrawsAreRecordedAndTheStepIsGivenUpAfterTen(t *testing.T) {
	for reason, candidate := range map[Reason]plugin.Candidate{
		ReasonEmpty:     {Item: plugin.Item{Text: " … "}},
		ReasonStopWord:  {Item: plugin.Item{Text: "The."}},
		ReasonDuplicate: {Item: plugin.Item{Text: " 1 SEED "}},
		ReasonCutOff:    {Item: plugin.Item{Text: "2 and"}, Fault: plugin.FaultCutOff},
		ReasonDeclined:  {Fault: plugin.FaultDeclined},
	} {
		y := newToy(plugin.QExact, 2)
		y.proposer.write = func(plugin.Move) plugin.Candidate { return candidate }
		rows, _ := y.run(t)
		if len(rows) != 20 || slices.ContainsFunc(rows, func(r Row) bool { return r.Reason != reason || r.LogAccept != nil || r.Accepted }) {
			t.Errorf("%s: got %d rows, the first %+v", reason, len(rows), rows[0])
		}
	}
	if Key(plugin.Item{Text: "CAFE\u0301 Straße"}) != Key(plugin.Item{Text: "café STRASSE "}) {
		t.Error("case or the form of an accent makes a text new")
	}
}

func TestAPairNeedsTwoDifferentTexts(t *testing.T) {
	for second, want := range map[string]Reason{"": ReasonEmpty, "It": ReasonStopWord, "a FILM.": ReasonDuplicate, "A play": ""} {
		if got := (textSet{}).screen(plugin.Candidate{Item: plugin.Item{Text: "A film", Text2: second}}, true); got != want {
			t.Errorf("%q: got %q", second, got)
		}
	}
}

func TestForcedOutcomes(t *testing.T) {
	constant := func(d float64) func(*toyFit, *machine.Point) float64 {
		return func(*toyFit, *machine.Point) float64 { return d }
	}
	flipsOnRefit := func(f *toyFit, _ *machine.Point) float64 { return 2.5 - float64(len(f.examples)) }
	for _, c := range []struct {
		reason   Reason
		accepted bool
		tries    int
		change   func(y *toy)
	}{
		{ReasonOutsideMargin, false, 0, func(y *toy) { y.machine.decision = constant(1) }},
		{ReasonUnconditional, true, 1, func(y *toy) { y.machine.decision, y.Accept = constant(1), AcceptAll }},
		{ReasonUnconditional, true, 1, func(y *toy) { y.Accept = AcceptMargin }},
		{ReasonZeroAlpha, false, 1, func(y *toy) { y.machine.alpha, y.Accept = []float64{1, 0, 0, 0, 0}, AcceptMargin }},
		{ReasonParentDropped, true, 1, func(y *toy) { y.machine.alpha = []float64{0, 1, 1, 1, 1} }},
		{ReasonMisclassified, false, 1, func(y *toy) { y.machine.decision = flipsOnRefit }},
		{ReasonUnconditional, true, 1, func(y *toy) {
			y.machine.decision, y.Accept, y.Label, y.Unclassified = constant(5), AcceptMargin, LabelInherited, true
		}},
		{ReasonNaN, false, 1, func(y *toy) { y.machine.decision = constant(math.NaN()) }},
	} {
		y := newToy(plugin.QExact, 1)
		c.change(y)
		rows, result := y.run(t)
		r := rows[0]
		if r.Reason != c.reason || r.Accepted != c.accepted || !math.IsInf(*r.LogAccept, 0) || (*r.LogAccept > 0) != c.accepted {
			t.Errorf("want %s, got %+v", c.reason, r)
		}
		if tries := result.Learners[0].(*toyLearner).tries; tries != c.tries || y.proposer.scored != 0 {
			t.Errorf("%s: %d refits and %d scored", c.reason, tries, y.proposer.scored)
		}
	}
}

func TestLabelsFollowTheirKey(t *testing.T) {
	// The reference always says 1, and the steps take the classes in turn.
	for key, want := range map[string][]any{
		LabelPredicted: {1, ReasonUnconditional, 1, ReasonUnconditional},
		LabelInherited: {0, ReasonUnconditional, 1, ReasonUnconditional},
		LabelAgreed:    {0, ReasonDisagreed, 1, ReasonUnconditional},
	} {
		y := newToy(plugin.QExact, 2)
		y.Label, y.Accept = key, AcceptAll
		rows, _ := y.run(t)
		if got := []any{rows[0].Label, rows[0].Reason, rows[1].Label, rows[1].Reason}; !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", key, got, want)
		}
	}
}

func TestReferenceIsTheFrozenFitOfThePreviousChain(t *testing.T) {
	for _, reference := range []string{ReferencePrevious, ReferenceOwn} {
		y := newToy(plugin.QExact, 12)
		y.Count, y.Refresh, y.Accept, y.Reference = 3, 5, AcceptAll, reference
		// A decision value tells whose fit gave it, and after how many steps.
		y.machine.decision = func(f *toyFit, _ *machine.Point) float64 { return float64(100*f.chain + len(f.examples) - 2) }
		rows, result := y.run(t)
		for _, r := range rows {
			want := 100*((r.Chain+2)%3) + r.Step/5*5
			if reference == ReferenceOwn {
				want = 100*r.Chain + r.Step
			}
			check.Near(t, reference+": g(x′)", *r.DecisionReference, float64(want), 0)
		}
		if tuning := result.Learners[0].(*toyLearner).tuning; tuning != 3 || len(result.Pool) != 2+36 {
			t.Errorf("%d searches, and %d examples in the pool", tuning, len(result.Pool))
		}
	}
}

func TestParentsAreDrawnInProportionToAlpha(t *testing.T) {
	y := newToy(plugin.QExact, 6000)
	for _, text := range []string{"2 seed", "3 seed", "4 seed"} {
		y.machine.seeds = append(y.machine.seeds, machine.Example{Point: &machine.Point{Point: plugin.Point{Item: plugin.Item{Text: text}}}, Label: 1})
	}
	y.Seeds, y.Parent = y.machine.seeds, ParentAlpha
	y.machine.decision = func(*toyFit, *machine.Point) float64 { return 2 } // nothing is accepted
	rows, _ := y.run(t)
	// Class 0 has one member, which takes half of the steps.
	check.Near(t, "the distance", distance(rows, append([]float64{floats.Sum(toyAlpha[1:])}, toyAlpha[1:]...)), 0, 0.02)
}

func TestAProposersFailureIsAnErrorAndNoRejection(t *testing.T) {
	y := newToy(plugin.QExact, 3)
	y.proposer.err = errors.New("out of quota")
	y.Record = func(Row) error { return errors.New("a row was recorded") }
	_, err := Run(t.Context(), y.Config)
	check.Fails(t, err, "out of quota")
}

func TestRulesThatNeedAScorerAreRefusedWithoutOne(t *testing.T) {
	mh := Options{Steps: 1, Accept: AcceptMH, Density: DensityExact}
	with := func(change func(*Options)) Options { o := mh; change(&o); return o }
	prior := with(func(o *Options) { o.Prior = true })
	unknown, fresh := plugin.Traits{Q: plugin.QUnknown}, plugin.Traits{Q: plugin.QPrior}
	check.Fails(t, mh.Check(unknown, true), "chain.density to symmetric", "chain.accept to alpha")
	check.Fails(t, mh.Check(fresh, true), "chain.prior to true")
	check.Fails(t, prior.Check(plugin.Traits{Q: plugin.QExact, Scores: true}, false), "seeds.model")
	check.OK(t, prior.Check(fresh, false))
	check.OK(t, mh.Check(plugin.Traits{Q: plugin.QSymmetric}, false))
	check.OK(t, with(func(o *Options) { o.Density = DensitySymmetric }).Check(unknown, false))
	check.OK(t, with(func(o *Options) { o.Accept = AcceptAlpha }).Check(unknown, false))
}

func TestARunGoesOnFromAnyOfItsStates(t *testing.T) {
	for _, q := range []plugin.Q{plugin.QExact, plugin.QPrior} {
		start := func() *toy {
			y := newToy(q, 25)
			y.Count, y.Label = 3, LabelInherited
			return y
		}
		var states []State
		whole := start()
		whole.Reached = func(s State) error {
			states = append(states, s)
			return nil
		}
		want, _ := whole.run(t)
		if len(states) != 25 {
			t.Fatalf("there were %d states", len(states))
		}
		for _, s := range states {
			y := start()
			y.From = s
			rest := slices.DeleteFunc(slices.Clone(want), func(r Row) bool { return r.Step < s.Steps })
			if got, _ := y.run(t); len(got) != len(rest) || (len(got) > 0 && !reflect.DeepEqual(got, rest)) {
				t.Errorf("%s: going on after %d steps gives another trace", q, s.Steps)
			}
		}
	}
}

func TestAProposerIsShownTheSupportVectorsOfTheLastMeeting(t *testing.T) {
	var first []Row
	for _, batch := range []int{1, 64} {
		y := newToy(plugin.QPrior, 30)
		y.Count, y.Batch, y.Accept, y.Label, y.proposer.shows = 2, batch, AcceptAll, LabelInherited, 3
		y.proposer.write = func(m plugin.Move) plugin.Candidate {
			var shown []string
			for _, e := range m.Support {
				shown = append(shown, e.Text)
			}
			return plugin.Candidate{Item: plugin.Item{Text: fmt.Sprint("2 ", m.Seed), Text2: strings.Join(shown, ",")}}
		}
		rows, _ := y.run(t)
		if first != nil && !reflect.DeepEqual(rows, first) {
			t.Errorf("a batch of %d gives another trace", batch)
		}
		first = rows
	}
	// The toy machine gets only the label 1 right.
	for _, r := range first {
		meeting, allowed := r.Step-r.Step%10, []string{"1 seed"}
		for _, earlier := range first {
			if earlier.Chain == r.Chain && earlier.Step < meeting && earlier.Label == 1 {
				allowed = append(allowed, earlier.Item.Text)
			}
		}
		shown := slices.Compact(slices.Sorted(strings.SplitSeq(r.Item.Text2, ",")))
		if len(shown) != min(3, len(allowed)) || slices.ContainsFunc(shown, func(text string) bool { return !slices.Contains(allowed, text) }) {
			t.Fatalf("chain %d was shown %q at step %d, and had %q", r.Chain, shown, r.Step, allowed)
		}
	}
}
