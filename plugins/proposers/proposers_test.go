package proposers

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"testing"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/plugin/plugintest"
	"github.com/langkern/langkern/internal/check"
)

// echo replies with its prompt.
type echo struct{}

func (echo) Generate(_ context.Context, batch []plugin.Generation) (out []plugin.Completion, _ error) {
	for _, g := range batch {
		out = append(out, plugin.Completion{Text: " " + g.Prompt.User + g.Prompt.Start, Finish: plugin.FinishStop})
	}
	return out, nil
}

// scoring gives a text a log-probability that tells the lengths of prompt and text.
type scoring struct{ echo }

func (scoring) Score(_ context.Context, batch []plugin.Continuation) (out []plugin.Score, _ error) {
	for _, c := range batch {
		if !c.Ends {
			return nil, fmt.Errorf("%q is scored without its ending", c.Text)
		}
		out = append(out, plugin.Score{LogProbs: []float64{-float64(len(c.Prompt.User + c.Prompt.Start)), -float64(len(c.Text)) / 100}})
	}
	return out, nil
}

// open also runs the conformance suite, unless the prior is changed.
func open(t *testing.T, name, options string, changes ...func(*plugin.Prior)) *plugin.Remote {
	t.Helper()
	model := func(name string, m any) plugin.Component {
		return plugin.NewModel(name, "", struct{}{}, func(context.Context, plugin.Env, struct{}) (any, error) { return m, nil })
	}
	task := plugin.Task{Labels: []string{"no", "yes"}, Prior: plugin.Prior{
		Model: "scoring", Sampling: plugin.Sampling{Temperature: 1}, Prompts: [][]plugin.Prompt{{{User: "a"}, {User: "bb"}}, {{User: "ccc"}}},
	}}
	for _, change := range changes {
		change(&task.Prior)
	}
	bench := plugintest.New(t, append(Components(), model("echo", echo{}), model("scoring", scoring{}))...)
	if len(changes) == 0 {
		bench.Check(plugin.KindProposer, name, options, plugin.Env{Task: task})
	}
	return bench.Open(plugin.KindProposer, name, options, plugin.Env{Task: task})
}

func density(t *testing.T, p plugin.Proposer, transition plugin.Transition) plugin.Density {
	t.Helper()
	return check.Must(p.Density(t.Context(), []plugin.Transition{transition}))(t)[0]
}

// shares returns how often each candidate came in n draws.
func shares(t *testing.T, p plugin.Proposer, move plugin.Move, n int) map[plugin.Item]float64 {
	t.Helper()
	moves := make([]plugin.Move, n)
	for i := range moves {
		moves[i], moves[i].Seed = move, uint64(i)
	}
	out := map[plugin.Item]float64{}
	for _, c := range check.Must(p.Propose(t.Context(), moves))(t) {
		out[c.Item] += 1 / float64(n)
	}
	return out
}

func TestTextAttackDrawsWhatItsDensitySays(t *testing.T) {
	t.Run("one text", func(t *testing.T) { drawsWhatItSays(t, plugin.Item{Text: "a café is ok"}) })
	t.Run("a pair", func(t *testing.T) { drawsWhatItSays(t, plugin.Item{Text: "a café is ok", Text2: "is ok"}) })
}

func drawsWhatItSays(t *testing.T, parent plugin.Item) {
	const n = 20000
	p := open(t, "text-attack", `{"side": "either", "moves": ["swap-letters", "swap-words", "slip", "synonym", "insert", "delete"], "synonyms": [["ok", "fine"]], "fillers": ["a", "is", "café"]}`)
	total := 0.0
	for item, share := range shares(t, p, plugin.Move{Parent: parent}, n) {
		d := density(t, p, plugin.Transition{From: parent, To: item})
		q := math.Exp(d.Forward.Sum)
		check.Near(t, "the share of "+item.Text, share, q, 4*math.Sqrt(q/n))
		if total += q; math.IsInf(d.Backward.Sum, 0) || d.Backward != density(t, p, plugin.Transition{From: item, To: parent}).Forward {
			t.Errorf("the way back from %q has log q = %v", item.Text, d.Backward.Sum)
		}
	}
	check.Near(t, "the total", total, 1, 1e-9)
	check.Near(t, "log q of a far text", density(t, p, plugin.Transition{From: parent, To: plugin.Item{Text: "a café is no"}}).Forward.Sum, math.Inf(-1), 0)
}

func TestTextAttackDeclinesWhatItCannotEdit(t *testing.T) {
	moves := []plugin.Move{{Parent: plugin.Item{Text: "far from home"}, Edits: 3}, {Parent: plugin.Item{Text: "42"}}}
	for i, c := range check.Must(open(t, "text-attack", "{}").Propose(t.Context(), moves))(t) {
		if c.Fault != plugin.FaultDeclined {
			t.Errorf("move %d gave %+v", i, c)
		}
	}
}

func TestCompletionScoresBothWaysUnderThePapersPrompt(t *testing.T) {
	p, from, to := open(t, "completion", "{}"), plugin.Item{Text: "{label}"}, plugin.Item{Text: "ok"}
	if got := shares(t, p, plugin.Move{Parent: from}, 1); got[plugin.Item{Text: `"{label}" as "`}] != 1 {
		t.Errorf("the prompt was %v", got)
	}
	d := density(t, p, plugin.Transition{From: from, To: to})
	check.Near(t, "forward", d.Forward.Sum, -14.02, 1e-9)
	check.Near(t, "backward", d.Backward.Sum, -9.07, 1e-9)
}

func TestFreshDrawsFromTheMixtureOfItsLabelsPrompts(t *testing.T) {
	p, text := open(t, "fresh", "{}"), plugin.Item{Text: "x"}
	got := shares(t, p, plugin.Move{Label: 0}, 2000)
	check.Near(t, "the first prompt's share", got[plugin.Item{Text: "a"}], 0.5, 0.04)
	check.Near(t, "both prompts' share", got[plugin.Item{Text: "a"}]+got[plugin.Item{Text: "bb"}], 1, 1e-9)

	no, yes := (math.Exp(-1.01)+math.Exp(-2.01))/2, math.Exp(-3.01)
	d := density(t, p, plugin.Transition{From: text, To: text, FromLabel: plugin.AnyLabel, ToLabel: 0})
	check.Near(t, "p₀ under one label", d.Forward.Sum, math.Log(no), 1e-9)
	check.Near(t, "p₀ under any label", d.Backward.Sum, math.Log((no+yes)/2), 1e-9)
}

func TestProposersStateTheirDensityTruthfully(t *testing.T) {
	for _, c := range []struct {
		name, options string
		want          plugin.Traits
	}{
		{"completion", `{}`, plugin.Traits{Q: plugin.QExact, Scores: true}},
		{"completion", `{"top_k": 5}`, plugin.Traits{Q: plugin.QExact, Scores: true, Approximate: true}},
		{"completion", `{"model": "echo"}`, plugin.Traits{Q: plugin.QUnknown}},
		{"completion", `{"model": "echo", "scorer": "scoring"}`, plugin.Traits{Q: plugin.QExact, Scores: true, Approximate: true}},
		{"fresh", `{"model": "echo"}`, plugin.Traits{Q: plugin.QPrior}},
		{"back-translation", `{}`, plugin.Traits{Q: plugin.QExact, Scores: true}},
		{"back-translation", `{"back_model": "echo"}`, plugin.Traits{Q: plugin.QUnknown}},
		{"mixture", `{"proposers": [{"plugin": "text-attack"}, {"plugin": "completion", "model": "echo"}]}`, plugin.Traits{Q: plugin.QUnknown}},
	} {
		if got := open(t, c.name, c.options).Traits(); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s %s: got %+v", c.name, c.options, got)
		}
	}
}

func TestCompletionMovesOneTextOfAPair(t *testing.T) {
	p, parent := open(t, "completion", `{"side": "either", "start": "{other}/{text}"}`), plugin.Item{Text: "a", Text2: "bb"}
	got, moved := shares(t, p, plugin.Move{Parent: parent}, 1000), plugin.Item{Text: "a", Text2: "a/bb"}
	check.Near(t, "the second text's share", got[moved], 0.5, 0.05)
	check.Near(t, "both shares", got[moved]+got[plugin.Item{Text: "bb/a", Text2: "bb"}], 1, 1e-9)
	d := density(t, p, plugin.Transition{From: parent, To: moved})
	check.Near(t, "forward", d.Forward.Sum, math.Log(0.5)-4.05, 1e-9)
	check.Near(t, "backward", d.Backward.Sum, math.Log(0.5)-6.03, 1e-9)
	check.Near(t, "moving both", density(t, p, plugin.Transition{From: parent, To: plugin.Item{Text: "x", Text2: "y"}}).Forward.Sum, math.Inf(-1), 0)
}

func TestAFreshPairsSecondTextFollowsItsFirst(t *testing.T) {
	want := plugin.Item{Text: "one", Text2: "yes one"}
	for first, change := range map[float64]func(*plugin.Prior){
		-3.03:        func(p *plugin.Prior) { p.FirstPrompts = []plugin.Prompt{{User: "one"}} },
		-math.Log(2): func(p *plugin.Prior) { p.FirstTexts = []string{"one", "one"} },
	} {
		p := open(t, "fresh", "{}", change, func(p *plugin.Prior) { p.Prompts = [][]plugin.Prompt{{{User: "no {text}"}}, {{User: "yes {text}"}}} })
		if got := shares(t, p, plugin.Move{Label: 1}, 1); got[want] != 1 {
			t.Errorf("got %v", got)
		}
		check.Near(t, "log p₀", density(t, p, plugin.Transition{From: want, To: want, ToLabel: 1}).Forward.Sum, first-7.07, 1e-9)
	}
}

func TestBackTranslationScoresBothWaysThroughItsPivot(t *testing.T) {
	p, parent := open(t, "back-translation", `{"user": "{to}({text})", "start": "", "language": "E", "pivot": "F"}`), plugin.Item{Text: "one", Text2: "xy"}
	c := check.Must(p.Propose(t.Context(), []plugin.Move{{Parent: parent}}))(t)[0]
	if c.Item != (plugin.Item{Text: "one", Text2: "E(F(xy))"}) || string(c.Path) != "F(xy)" || !c.Edit {
		t.Fatalf("got %+v", c)
	}
	d := density(t, p, plugin.Transition{From: parent, To: c.Item, Path: c.Path})
	check.Near(t, "p(z | x)·p(x′ | z)", d.Forward.Sum, -5.05-8.08, 1e-9)
	check.Near(t, "p(z | x′)·p(x | z)", d.Backward.Sum, -11.05-8.02, 1e-9)
}

func TestPoolDrawsALabelsRowsUniformly(t *testing.T) {
	dir := t.TempDir()
	a, b := plugin.Item{Text: "a"}, plugin.Item{Text: "b"}
	labelled := open(t, "pool", fmt.Sprintf(`{"file": %q, "label": "y"}`, check.File(t, dir, "rows.csv", "text,y\na,yes\nb,yes\na,yes\nc,no\n")))
	check.Near(t, "a's share", shares(t, labelled, plugin.Move{Label: 1}, 3000)[a], 2.0/3, 0.03)
	d := density(t, labelled, plugin.Transition{From: b, To: a, FromLabel: plugin.AnyLabel, ToLabel: 1})
	check.Near(t, "forward", d.Forward.Sum, math.Log(2.0/3), 1e-12)
	check.Near(t, "backward", d.Backward.Sum, math.Log(1.0/6), 1e-12)

	lines := open(t, "pool", fmt.Sprintf(`{"file": %q}`, check.File(t, dir, "rows.txt", "a\n\nx, \"y\n")))
	check.Near(t, "a line's share", shares(t, lines, plugin.Move{Label: 1}, 3000)[plugin.Item{Text: `x, "y`}], 0.5, 0.03)
	if !lines.Traits().Unlabelled || labelled.Traits().Unlabelled || !math.IsInf(density(t, lines, plugin.Transition{From: b, To: a}).Backward.Sum, -1) {
		t.Error("a pool does not state its q truthfully")
	}
}

func TestMixtureFollowsItsWeightsAndGivesTheChosenProposersDensity(t *testing.T) {
	file := check.File(t, t.TempDir(), "rows.csv", "text,y\nab,no\nxx,yes\nyy,yes\n")
	p := open(t, "mixture", fmt.Sprintf(`{"weights": [1, 3], "proposers": [{"plugin": "text-attack", "moves": ["swap-letters"]}, {"plugin": "pool", "file": %q, "label": "y"}]}`, file))
	parent, swapped, drawn := plugin.Item{Text: "ab"}, plugin.Item{Text: "ba"}, plugin.Item{Text: "xx"}
	got := shares(t, p, plugin.Move{Parent: parent, Label: 1}, 4000)
	check.Near(t, "the edit's share", got[swapped], 0.25, 0.03)
	check.Near(t, "a row's share", got[drawn], 0.375, 0.03)
	check.Near(t, "the edit's log q", density(t, p, plugin.Transition{From: parent, To: swapped, Path: []byte{0}}).Forward.Sum, 0, 0)
	d := density(t, p, plugin.Transition{From: parent, To: drawn, FromLabel: 1, ToLabel: 0, Path: []byte{1}})
	check.Near(t, "the row's log q", d.Forward.Sum, math.Log(0.5), 1e-12)
	check.Near(t, "the way back", d.Backward.Sum, 0, 0)
}

func TestFreshEditsOnlyTheLabelsThatAskForIt(t *testing.T) {
	p := open(t, "fresh", "{}", func(prior *plugin.Prior) {
		prior.Prompts = [][]plugin.Prompt{{{User: "a b c"}}, {{User: "a b c"}}}
		prior.Edit = []plugin.Edit{{Moves: []string{"swap-words"}}, {}}
	})
	edited := shares(t, p, plugin.Move{Label: 0}, 2000)
	check.Near(t, "one swap's share", edited[plugin.Item{Text: "b a c"}], 0.5, 0.04)
	check.Near(t, "both swaps' share", edited[plugin.Item{Text: "b a c"}]+edited[plugin.Item{Text: "a c b"}], 1, 1e-9)
	check.Near(t, "the other label's text", shares(t, p, plugin.Move{Label: 1}, 10)[plugin.Item{Text: "a b c"}], 1, 1e-9)
	if p.Traits().Scores {
		t.Error("it claims to know p₀ of an edited text")
	}
}

func TestHarderShowsTheSupportVectorsAsText(t *testing.T) {
	move := plugin.Move{Label: 1, Support: []plugin.Example{
		{Item: plugin.Item{Text: "dull {line}"}}, {Item: plugin.Item{Text: "fine"}, Label: 1}, {Item: plugin.Item{Text: "one too many"}},
	}}
	got := check.Must(open(t, "harder", `{"show": 1, "start": "{support}\n{line}"}`).Propose(t.Context(), []plugin.Move{move}))(t)[0]
	if want := "no: \"dull {line}\"\nyes: \"fine\"\nyes: \""; got.Text != want {
		t.Errorf("the prompt was %q, not %q", got.Text, want)
	}
}
