package svg

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/check"
)

type writerFunc func(plugin.Generation) plugin.Completion

func (f writerFunc) Generate(_ context.Context, batch []plugin.Generation) (out []plugin.Completion, _ error) {
	for _, g := range batch {
		out = append(out, f(g))
	}
	return out, nil
}

func generate(t *testing.T, w Writer, start string) (*Seeds, []int) {
	t.Helper()
	w.Prior.Prompts, w.Progress = [][]plugin.Prompt{{{User: "no", Start: start}}, {{User: "yes", Start: start}}}, func(int) {}
	seeds := NewSeeds(1, 2)
	return seeds, check.Must(seeds.Generate(t.Context(), w))(t)
}

// flaky writes a repeat or a cut-off text half of the time.
func flaky(g plugin.Generation) plugin.Completion {
	switch g.Seed % 4 {
	case 0:
		return plugin.Completion{Text: "always " + g.Prompt.User, Finish: plugin.FinishStop}
	case 1:
		return plugin.Completion{Text: fmt.Sprint("cut ", g.Seed), Finish: plugin.FinishLength}
	}
	return plugin.Completion{Text: fmt.Sprint(g.Prompt.User, " ", g.Seed), Finish: plugin.FinishStop}
}

func TestGeneratedSeedsAreUsableAndTheSameInAnyBatch(t *testing.T) {
	one, found := generate(t, Writer{Model: writerFunc(flaky), PerClass: 20, Batch: 1}, "")
	many, _ := generate(t, Writer{Model: writerFunc(flaky), PerClass: 20, Batch: 64}, "")
	if !slices.Equal(found, []int{20, 20}) || !slices.Equal(one.List, many.List) || !slices.Equal(one.Drawn, many.Drawn) {
		t.Errorf("found %v; drawn %v and %v", found, one.Drawn, many.Drawn)
	}
	seen := map[string]bool{}
	for _, s := range one.List {
		if seen[s.Text] || s.Text[:3] == "cut" {
			t.Errorf("%q became a seed", s.Text)
		}
		seen[s.Text] = true
	}
}

func TestAWriterThatRepeatsItselfIsGivenUp(t *testing.T) {
	stuck := func(g plugin.Generation) plugin.Completion {
		return plugin.Completion{Text: "always " + g.Prompt.User, Finish: plugin.FinishStop}
	}
	if seeds, found := generate(t, Writer{Model: writerFunc(stuck), PerClass: 5, Batch: 8}, ""); !slices.Equal(found, []int{1, 1}) || seeds.Drawn[0] != 25 {
		t.Errorf("found %v in %v replies", found, seeds.Drawn)
	}
}

func TestListsAreSplitIntoTheirItems(t *testing.T) {
	list := func(g plugin.Generation) plugin.Completion {
		return plugin.Completion{Finish: plugin.FinishLength, Text: fmt.Sprintf("%[1]s one\" (a remark)\nSome more:\n2) %[1]s two\n- \"%[1]s three\"\n4. %[1]s cut o", g.Prompt.User)}
	}
	seeds, _ := generate(t, Writer{Model: writerFunc(list), PerClass: 4, List: true, Batch: 8}, `1. "`)
	var got []string
	for _, s := range seeds.List {
		got = append(got, s.Text)
	}
	if want := []string{"no one", "no two", "no three", "yes one", "yes two", "yes three"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestFewShotDependsOnTheSeedAndGrowsByAdding(t *testing.T) {
	var rows []Seed
	for i := range 50 {
		rows = append(rows, Seed{Item: plugin.Item{Text: fmt.Sprint("row ", i/2)}})
	}
	draw := func(seed uint64, k int) []Seed {
		s := NewSeeds(seed, 2)
		s.FewShot(0, k, rows)
		return s.List
	}
	if !slices.Equal(draw(1, 4), draw(1, 8)[:4]) || slices.Equal(draw(1, 4), draw(2, 4)) || len(draw(1, 40)) != 25 {
		t.Errorf("got %v, %v and %v", draw(1, 4), draw(1, 8), draw(2, 4))
	}
}
