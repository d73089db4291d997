package proposers

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/plugin/plugintest"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

// echoModel replies with its prompt. It cannot score.
type echoModel struct{}

func (echoModel) Generate(_ context.Context, batch []plugin.Generation) ([]plugin.Completion, error) {
	replies := make([]plugin.Completion, len(batch))
	for i, g := range batch {
		replies[i] = plugin.Completion{Text: " " + g.Prompt.User + g.Prompt.Start, Finish: plugin.FinishStop}
	}
	return replies, nil
}

// scoringModel also scores. A score shows what was asked: a text of 2 bytes after a prompt of 14 scores -14.02.
type scoringModel struct{ echoModel }

func (scoringModel) Score(_ context.Context, batch []plugin.Continuation) ([]plugin.Score, error) {
	scores := make([]plugin.Score, len(batch))
	for i, c := range batch {
		if !c.Ends {
			return nil, fmt.Errorf("%q is scored without its ending", c.Text)
		}
		promptBytes := len(c.Prompt.User + c.Prompt.Start)
		scores[i].LogProbs = []float64{-float64(promptBytes), -float64(len(c.Text)) / 100}
	}
	return scores, nil
}

// newHarness serves the proposers, and the models "echo" and "scoring".
func newHarness(t *testing.T) *plugintest.Harness {
	model := func(name string, instance any) plugin.Component {
		open := func(context.Context, plugin.Env, struct{}) (any, error) { return instance, nil }
		return plugin.NewModel(name, "", struct{}{}, open)
	}
	components := append(Components(), model("echo", echoModel{}), model("scoring", scoringModel{}))
	return plugintest.New(t, components...)
}

// testPrior has two prompts for the label "no", and one for "yes".
func testPrior() plugin.Prior {
	return plugin.Prior{
		Model:    "scoring",
		Sampling: plugin.Sampling{Temperature: 1},
		Prompts:  [][]plugin.Prompt{{{User: "a"}, {User: "bb"}}, {{User: "ccc"}}},
	}
}

func envWith(prior plugin.Prior) plugin.Env {
	return plugin.Env{Task: plugin.Task{Labels: []string{"no", "yes"}, Prior: prior}}
}

// open opens a proposer under [testPrior]. It also runs the conformance checks on it.
func open(t *testing.T, name, options string) plugin.Proposer {
	t.Helper()
	harness := newHarness(t)
	harness.Check(plugin.KindProposer, name, options, envWith(testPrior()))
	return harness.Proposer(name, options, envWith(testPrior()))
}

func proposeOne(t *testing.T, p plugin.Proposer, move plugin.Move) plugin.Candidate {
	t.Helper()
	return check.Must(p.Propose(t.Context(), []plugin.Move{move}))(t)[0]
}

// logQ returns the forward and the backward log-density of a transition.
func logQ(t *testing.T, p plugin.Proposer, transition plugin.Transition) (forward, backward float64) {
	t.Helper()
	density := check.Must(p.Density(t.Context(), []plugin.Transition{transition}))(t)[0]
	return density.Forward.Sum, density.Backward.Sum
}

// shares makes a move with n different seeds, and returns the share of the draws that gave each item.
func shares(t *testing.T, p plugin.Proposer, move plugin.Move, n int) map[plugin.Item]float64 {
	t.Helper()
	moves := slices.Repeat([]plugin.Move{move}, n)
	for i := range moves {
		moves[i].Seed = uint64(i)
	}
	shareOf := map[plugin.Item]float64{}
	for _, candidate := range check.Must(p.Propose(t.Context(), moves))(t) {
		shareOf[candidate.Item] += 1 / float64(n)
	}
	return shareOf
}

func text(s string) plugin.Item { return plugin.Item{Text: s} }

func pair(first, second string) plugin.Item { return plugin.Item{Text: first, Text2: second} }

// impossible is the log-density of a move that cannot be made.
var impossible = math.Inf(-1)

func TestProposersStateTheirDensityTruthfully(t *testing.T) {
	exact := plugin.ProposerTraits{Q: plugin.QExact, Scores: true}
	approximate := plugin.ProposerTraits{Q: plugin.QExact, Scores: true, Approximate: true}
	unknown := plugin.ProposerTraits{Q: plugin.QUnknown}
	for _, c := range []struct {
		name, options string
		want          plugin.ProposerTraits
	}{
		{"completion", `{}`, exact},
		{"completion", `{"top_k": 5}`, approximate},
		{"completion", `{"model": "echo"}`, unknown},
		{"completion", `{"model": "echo", "scorer": "scoring"}`, approximate},
		{"fresh", `{"model": "echo"}`, plugin.ProposerTraits{Q: plugin.QPrior}},
		{"back-translation", `{}`, exact},
		{"back-translation", `{"back_model": "echo"}`, unknown},
		{"mixture", `{"proposers": [{"plugin": "text-attack"}, {"plugin": "completion", "model": "echo"}]}`, unknown},
	} {
		if got := open(t, c.name, c.options).Traits(); got != c.want {
			t.Errorf("%s %s: got %+v, want %+v", c.name, c.options, got, c.want)
		}
	}
}

func TestTextAttackDrawsWhatItsDensitySays(t *testing.T) {
	t.Run("one text", func(t *testing.T) { checkAttackDraws(t, text("a café is ok")) })
	t.Run("a pair", func(t *testing.T) { checkAttackDraws(t, pair("a café is ok", "is ok")) })
}

func checkAttackDraws(t *testing.T, parent plugin.Item) {
	const n = 20000
	p := open(t, "text-attack", `{
		"side": "either",
		"moves": ["swap-letters", "swap-words", "slip", "synonym", "insert", "delete"],
		"synonyms": [["ok", "fine"]],
		"fillers": ["a", "is", "café"]
	}`)

	total := 0.0
	for item, share := range shares(t, p, plugin.Move{Parent: parent}, n) {
		forward, backward := logQ(t, p, plugin.Transition{From: parent, To: item})
		q := math.Exp(forward)
		total += q
		check.Near(t, "the share of "+item.Text, share, q, 4*math.Sqrt(q/n))

		if math.IsInf(backward, 0) {
			t.Errorf("the way back from %q has log q = %v, want a finite one", item, backward)
		}
		reverse, _ := logQ(t, p, plugin.Transition{From: item, To: parent})
		check.Near(t, "log q of the way back from "+item.Text, backward, reverse, 0)
	}
	check.Near(t, "the total", total, 1, 1e-9)

	far, _ := logQ(t, p, plugin.Transition{From: parent, To: text("a café is no")})
	check.Near(t, "log q of a far text", far, impossible, 0)
}

func TestTextAttackDeclinesWhatItCannotEdit(t *testing.T) {
	p := open(t, "text-attack", "{}")
	for _, move := range []plugin.Move{{Parent: text("far from home"), Edits: 3}, {Parent: text("42")}} {
		if got := proposeOne(t, p, move); got.Fault != plugin.FaultDeclined {
			t.Errorf("%+v gave %+v, want it declined", move, got)
		}
	}
}

func TestCompletionScoresBothWaysUnderThePapersPrompt(t *testing.T) {
	p := open(t, "completion", "{}")
	parent := text("{label}")
	got := proposeOne(t, p, plugin.Move{Parent: parent}).Item
	if want := text(`"{label}" as "`); got != want {
		t.Errorf("the prompt was %q, want %q", got, want)
	}

	forward, backward := logQ(t, p, plugin.Transition{From: parent, To: text("ok")})
	check.Near(t, "forward", forward, -14.02, 1e-9)
	check.Near(t, "backward", backward, -9.07, 1e-9)
}

func TestCompletionMovesOneTextOfAPair(t *testing.T) {
	p := open(t, "completion", `{"side": "either", "start": "{other}/{text}"}`)
	parent := pair("a", "bb")
	firstMoved := pair("bb/a", "bb")
	secondMoved := pair("a", "a/bb")

	got := shares(t, p, plugin.Move{Parent: parent}, 1000)
	check.Near(t, "the second text's share", got[secondMoved], 0.5, 0.05)
	check.Near(t, "both shares", got[firstMoved]+got[secondMoved], 1, 1e-9)

	forward, backward := logQ(t, p, plugin.Transition{From: parent, To: secondMoved})
	check.Near(t, "forward", forward, math.Log(0.5)-4.05, 1e-9)
	check.Near(t, "backward", backward, math.Log(0.5)-6.03, 1e-9)
	bothMoved, _ := logQ(t, p, plugin.Transition{From: parent, To: pair("x", "y")})
	check.Near(t, "moving both", bothMoved, impossible, 0)
}

func TestFreshDrawsFromTheMixtureOfItsLabelsPrompts(t *testing.T) {
	p := open(t, "fresh", "{}")
	got := shares(t, p, plugin.Move{Label: 0}, 2000)
	check.Near(t, "the first prompt's share", got[text("a")], 0.5, 0.04)
	check.Near(t, "both prompts' share", got[text("a")]+got[text("bb")], 1, 1e-9)

	underNo := (math.Exp(-1.01) + math.Exp(-2.01)) / 2
	underYes := math.Exp(-3.01)
	x := text("x")
	forward, backward := logQ(t, p, plugin.Transition{From: x, To: x, FromLabel: plugin.AnyLabel, ToLabel: 0})
	check.Near(t, "p₀ under one label", forward, math.Log(underNo), 1e-9)
	check.Near(t, "p₀ under any label", backward, math.Log((underNo+underYes)/2), 1e-9)
}

func TestAFreshPairsSecondTextFollowsItsFirst(t *testing.T) {
	for _, c := range []struct {
		firstPrompts []plugin.Prompt
		firstTexts   []string
		logFirst     float64
	}{
		{firstPrompts: []plugin.Prompt{{User: "one"}}, logFirst: -3.03},
		{firstTexts: []string{"one", "one"}, logFirst: -math.Log(2)},
	} {
		prior := testPrior()
		prior.FirstPrompts = c.firstPrompts
		prior.FirstTexts = c.firstTexts
		prior.Prompts = [][]plugin.Prompt{{{User: "no {text}"}}, {{User: "yes {text}"}}}
		p := newHarness(t).Proposer("fresh", "{}", envWith(prior))

		want := pair("one", "yes one")
		if got := proposeOne(t, p, plugin.Move{Label: 1}).Item; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		forward, _ := logQ(t, p, plugin.Transition{From: want, To: want, ToLabel: 1})
		check.Near(t, "log p₀", forward, c.logFirst-7.07, 1e-9)
	}
}

func TestFreshEditsOnlyTheLabelsThatAskForIt(t *testing.T) {
	prior := testPrior()
	prior.Prompts = [][]plugin.Prompt{{{User: "a b c"}}, {{User: "a b c"}}}
	prior.Edit = []contract.Edit{{Moves: []string{"swap-words"}}, {}}
	p := newHarness(t).Proposer("fresh", "{}", envWith(prior))

	edited := shares(t, p, plugin.Move{Label: 0}, 2000)
	check.Near(t, "one swap's share", edited[text("b a c")], 0.5, 0.04)
	check.Near(t, "both swaps' share", edited[text("b a c")]+edited[text("a c b")], 1, 1e-9)
	unedited := shares(t, p, plugin.Move{Label: 1}, 10)
	check.Near(t, "the other label's text", unedited[text("a b c")], 1, 1e-9)
	if p.Traits().Scores {
		t.Error("it claims to know p₀ of an edited text")
	}
}

func TestBackTranslationScoresBothWaysThroughItsPivot(t *testing.T) {
	p := open(t, "back-translation", `{"user": "{to}({text})", "start": "", "language": "E", "pivot": "F"}`)
	parent := pair("one", "xy")
	candidate := proposeOne(t, p, plugin.Move{Parent: parent})
	if want := pair("one", "E(F(xy))"); candidate.Item != want {
		t.Fatalf("got %q, want %q", candidate.Item, want)
	}
	if want := "F(xy)"; string(candidate.Path) != want {
		t.Fatalf("the path is %q, want the pivot %q", candidate.Path, want)
	}
	if !candidate.Edit {
		t.Error("the candidate is not marked as a variant of its parent")
	}

	forward, backward := logQ(t, p, plugin.Transition{From: parent, To: candidate.Item, Path: candidate.Path})
	check.Near(t, "p(z | x)·p(x′ | z)", forward, -5.05-8.08, 1e-9)
	check.Near(t, "p(z | x′)·p(x | z)", backward, -11.05-8.02, 1e-9)
}

func TestPoolDrawsALabelsRowsUniformly(t *testing.T) {
	file := check.File(t, t.TempDir(), "rows.csv", "text,y\na,yes\nb,yes\na,yes\nc,no\n")
	p := open(t, "pool", fmt.Sprintf(`{"file": %q, "label": "y"}`, file))
	if p.Traits().Unlabelled {
		t.Error("a pool with labels says that it has none")
	}
	got := shares(t, p, plugin.Move{Label: 1}, 3000)
	check.Near(t, "a's share", got[text("a")], 2.0/3, 0.03)

	transition := plugin.Transition{From: text("b"), To: text("a"), FromLabel: plugin.AnyLabel, ToLabel: 1}
	forward, backward := logQ(t, p, transition)
	check.Near(t, "forward", forward, math.Log(2.0/3), 1e-12)
	check.Near(t, "backward", backward, math.Log(1.0/6), 1e-12)
}

func TestAPoolWithoutLabelsDrawsFromAllItsLines(t *testing.T) {
	file := check.File(t, t.TempDir(), "rows.txt", "a\n\nx, \"y\n")
	p := open(t, "pool", fmt.Sprintf(`{"file": %q}`, file))
	if !p.Traits().Unlabelled {
		t.Error("a pool without labels does not say so")
	}
	got := shares(t, p, plugin.Move{Label: 1}, 3000)
	check.Near(t, "a line's share", got[text(`x, "y`)], 0.5, 0.03)

	_, backward := logQ(t, p, plugin.Transition{From: text("b"), To: text("a")})
	check.Near(t, "log q of a text that is not in the pool", backward, impossible, 0)
}

func TestMixtureFollowsItsWeightsAndGivesTheChosenProposersDensity(t *testing.T) {
	file := check.File(t, t.TempDir(), "rows.csv", "text,y\nab,no\nxx,yes\nyy,yes\n")
	p := open(t, "mixture", fmt.Sprintf(`{"weights": [1, 3], "proposers": [
		{"plugin": "text-attack", "moves": ["swap-letters"]},
		{"plugin": "pool", "file": %q, "label": "y"}
	]}`, file))
	parent := text("ab")
	swapped := text("ba")
	row := text("xx")

	got := shares(t, p, plugin.Move{Parent: parent, Label: 1}, 4000)
	check.Near(t, "the edit's share", got[swapped], 0.25, 0.03)
	check.Near(t, "a row's share", got[row], 0.375, 0.03)

	forward, _ := logQ(t, p, plugin.Transition{From: parent, To: swapped, Path: []byte{0}})
	check.Near(t, "the edit's log q", forward, 0, 0)
	forward, backward := logQ(t, p, plugin.Transition{From: parent, To: row, FromLabel: 1, ToLabel: 0, Path: []byte{1}})
	check.Near(t, "the row's log q", forward, math.Log(0.5), 1e-12)
	check.Near(t, "the way back", backward, 0, 0)
}

func TestHarderShowsTheSupportVectorsAsText(t *testing.T) {
	p := open(t, "harder", `{"show": 1, "start": "{support}\n{line}"}`)
	support := []plugin.Example{
		{Item: text("dull {line}"), Label: 0},
		{Item: text("fine"), Label: 1},
		{Item: text("one too many"), Label: 0},
	}
	got := proposeOne(t, p, plugin.Move{Label: 1, Support: support}).Text
	if want := "no: \"dull {line}\"\nyes: \"fine\"\nyes: \""; got != want {
		t.Errorf("the prompt was %q, want %q", got, want)
	}
}
