package chain

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

// modelFunc is a model that answers each request with a function.
type modelFunc func(contract.Generation) contract.Completion

func (f modelFunc) Generate(_ context.Context, batch []contract.Generation) ([]contract.Completion, error) {
	var replies []contract.Completion
	for _, g := range batch {
		replies = append(replies, f(g))
	}
	return replies, nil
}

// newWriter returns a writer for two labels, whose prompts are "no" and "yes".
func newWriter(model modelFunc, perClass, batch int) Writer {
	return Writer{
		Model:    model,
		Prior:    contract.Prior{Prompts: [][]contract.Prompt{{{User: "no"}}, {{User: "yes"}}}},
		PerClass: perClass,
		Batch:    batch,
		Progress: func(int) {},
	}
}

func generate(t *testing.T, w Writer) (seeds *Seeds, foundByLabel []int) {
	t.Helper()
	seeds = NewSeeds(1, 2)
	return seeds, check.Must(seeds.AddGenerated(t.Context(), w))(t)
}

func wantSlice[T comparable](t *testing.T, what string, got, want []T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func repeatsItself(g contract.Generation) contract.Completion {
	return contract.Completion{Text: "always " + g.Prompt.User, Finish: contract.FinishStop}
}

// failsHalfTheTime writes a repeat or a text that is cut off half of the time.
func failsHalfTheTime(g contract.Generation) contract.Completion {
	switch g.Seed % 4 {
	case 0:
		return repeatsItself(g)
	case 1:
		return contract.Completion{Text: fmt.Sprint("cut ", g.Seed), Finish: contract.FinishLength}
	}
	return contract.Completion{Text: fmt.Sprint(g.Prompt.User, " ", g.Seed), Finish: contract.FinishStop}
}

func TestGeneratedSeedsAreUsable(t *testing.T) {
	seeds, found := generate(t, newWriter(failsHalfTheTime, 20, 1))
	wantSlice(t, "seeds of each label", found, []int{20, 20})

	seen := map[string]bool{}
	for _, seed := range seeds.List {
		if seen[seed.Text] {
			t.Errorf("%q became a seed twice", seed.Text)
		}
		if strings.HasPrefix(seed.Text, "cut") {
			t.Errorf("%q was cut off, and became a seed", seed.Text)
		}
		seen[seed.Text] = true
	}
}

func TestGeneratedSeedsAreTheSameInAnyBatch(t *testing.T) {
	singly, _ := generate(t, newWriter(failsHalfTheTime, 20, 1))
	batched, _ := generate(t, newWriter(failsHalfTheTime, 20, 64))
	wantSlice(t, "seeds", batched.List, singly.List)
	wantSlice(t, "replies drawn", batched.Drawn, singly.Drawn)
}

func TestAWriterThatRepeatsItselfIsGivenUp(t *testing.T) {
	seeds, found := generate(t, newWriter(repeatsItself, 5, 8))
	wantSlice(t, "seeds of each label", found, []int{1, 1})
	wantSlice(t, "replies drawn", seeds.Drawn, []int{25, 25})
}

func TestListsAreSplitIntoTheirItems(t *testing.T) {
	// The prompt begins the first item, and the last one is cut off.
	const list = "LABEL one\" (a remark)\nSome more:\n2) LABEL two\n- \"LABEL three\"\n4. LABEL cut o"
	writesList := func(g contract.Generation) contract.Completion {
		text := strings.ReplaceAll(list, "LABEL", g.Prompt.User)
		return contract.Completion{Text: text, Finish: contract.FinishLength}
	}
	writer := newWriter(writesList, 4, 8)
	writer.List = true
	for _, prompts := range writer.Prior.Prompts {
		prompts[0].Start = `1. "`
	}

	seeds, _ := generate(t, writer)
	var texts []string
	for _, seed := range seeds.List {
		texts = append(texts, seed.Text)
	}
	wantSlice(t, "seeds", texts, []string{"no one", "no two", "no three", "yes one", "yes two", "yes three"})
}

func TestFewShotSeeds(t *testing.T) {
	// There are 25 different texts, and each appears twice.
	var rows []Seed
	for i := range 50 {
		rows = append(rows, Seed{Item: contract.Item{Text: fmt.Sprint("row ", i/2)}})
	}
	draw := func(randomSeed uint64, k int) []Seed {
		seeds := NewSeeds(randomSeed, 2)
		seeds.AddFewShot(0, k, rows)
		return seeds.List
	}

	wantSlice(t, "the first four of eight", draw(1, 8)[:4], draw(1, 4))
	check.Equal(t, "seeds, when 40 are asked for", len(draw(1, 40)), 25)
	if slices.Equal(draw(1, 4), draw(2, 4)) {
		t.Errorf("two random seeds both gave %v", draw(1, 4))
	}
}

func TestUnusableTextsAreCountedByReason(t *testing.T) {
	always := func(text string, finish contract.Finish) modelFunc {
		return func(contract.Generation) contract.Completion { return contract.Completion{Text: text, Finish: finish} }
	}
	cases := []struct {
		model          modelFunc
		list           bool
		counts, remedy string
	}{
		{always("", contract.FinishLength), false, "13 cut off before any text;", "extra_tokens"},
		{always("", contract.FinishLength), true, "13 cut off before any text;", "extra_tokens"},
		{always("It was", contract.FinishLength), false, "13 cut off;", "seeds.max_tokens"},
		{always("1. It was", contract.FinishLength), true, "13 cut off;", "seeds.max_tokens"},
		{always("", contract.FinishRefused), false, "13 declined;", "another model"},
		{always("No list here.", contract.FinishStop), true, "13 empty;", "seeds.format"},
		{always("the same", contract.FinishStop), false, "13 repeated;", "seeds.temperature"},
	}
	for _, c := range cases {
		writer := newWriter(c.model, 1, 8)
		writer.List = c.list
		seeds, _ := generate(t, writer)
		got := seeds.WhyUnusable(1)
		if !strings.Contains(got, ": "+c.counts) || !strings.Contains(got, c.remedy) {
			t.Errorf("got %q, want it to have %q and %q", got, c.counts, c.remedy)
		}
	}
}

func TestTheCommonestReasonComesFirstAndGivesTheRemedy(t *testing.T) {
	calls := 0
	cutOffOnce := func(g contract.Generation) contract.Completion {
		if g.Prompt.User == "no" {
			return repeatsItself(g)
		}
		calls++
		if calls == 1 {
			return contract.Completion{Text: "It was", Finish: contract.FinishLength}
		}
		return contract.Completion{Finish: contract.FinishRefused}
	}
	seeds, _ := generate(t, newWriter(cutOffOnce, 1, 1))
	check.Equal(t, "the reasons of a label with no unusable text", seeds.WhyUnusable(0), "")
	const want = "unusable texts: 12 declined, 1 cut off; the model refused"
	if got := seeds.WhyUnusable(1); !strings.HasPrefix(got, want) {
		t.Errorf("got %q, want it to begin with %q", got, want)
	}
}
