package spec

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

func TestLaterPartsWinAndPathsFollowTheirFile(t *testing.T) {
	dir := t.TempDir()
	check.File(t, dir, "parts/a.yaml",
		"seed: 5\nrepeats: 2\nchain: {steps: 7, count: 2}\ntask: {eval: {file: rows.csv}}")
	check.File(t, dir, "parts/b.yaml", "seed: 6\nchain: {steps: 8}")
	top := check.File(t, dir, "t.yaml", minimalSpec+"use: [parts/a, parts/b.yaml]\nchain: {count: 3}")

	s := check.Must(loadFirst(top, []string{"repeats=4"}))(t).Spec
	check.DeepEqual(t, "seed, from the later part", s.Seed, 6)
	check.DeepEqual(t, "repeats, from --set", s.Repeats, 4)
	check.DeepEqual(t, "chain.steps, from the later part", s.Chain.Steps, 8)
	check.DeepEqual(t, "chain.count, from the file", s.Chain.Count, 3)
	check.DeepEqual(t, "chain.refresh, by default", s.Chain.Refresh, 10)
	check.DeepEqual(t, "task.eval.file", s.Task.Eval.File, filepath.Join(dir, "parts", "rows.csv"))

	third := s.Repeat(2)
	check.DeepEqual(t, "the third repeat's seed", third.Seed, 8)
	check.DeepEqual(t, "the third repeat's repeats", third.Repeats, 1)
}

func TestOverrides(t *testing.T) {
	s := check.Must(load(t, minimalSpec+"kernel: {plugin: rbf, gamma: 2}",
		"kernel.width=3", "kernel.plugin=mine", "search.c=0.5", "features.0.embedder.model=org/other",
		"task.description=Reviews: short ones, #1", "task.labels.1.text=Lovely", "seeds.stop=[a, b]"))(t).Spec
	check.DeepEqual(t, "a new plugin's options", s.Kernel.Options, map[string]any{"width": json.Number("3")})
	check.DeepEqual(t, "search.c", s.Search.C, 0.5)
	check.DeepEqual(t, "search.c0, which c removes", s.Search.C0, nil)
	check.DeepEqual(t, "the plugin of a changed list entry", s.Features[0].Embedder.Plugin, "local")
	check.DeepEqual(t, "the model of a changed list entry", s.Features[0].Embedder.Options["model"], "org/other")
	check.DeepEqual(t, "a text with YAML's signs", s.Task.Description, "Reviews: short ones, #1")
	check.DeepEqual(t, "a bare label that gains a key", s.Task.Labels[1], Label{Name: "good", Text: "Lovely"})
	check.DeepEqual(t, "a replaced list", s.Seeds.Stop, []string{"a", "b"})
}

func TestAnEntryKeepsItsLiteralAndTrustWhenItMoves(t *testing.T) {
	sets := []string{"task.labels=[1.10, 2.20, 3.30]", "task.labels.0=null", "task.labels.1.text=x"}
	d := check.Must(load(t, minimalSpec, sets...))(t)
	check.DeepEqual(t, "the labels", d.Spec.Task.Names(), []string{"2.20", "3.30"})

	e := mustLoad(t, "kernel: {plugin: p, command: [a, 1]}", "kernel.command.0=mine", "kernel.command.0=null")
	if access := e.ExternalAccesses[0]; access.Safe {
		t.Errorf("got %+v, want the file's word to need trust", access)
	}
}

func TestPartsCannotMultiplyASpecPastItsLimit(t *testing.T) {
	dir := t.TempDir()
	check.File(t, dir, "wide.yaml", "seeds: {stop: ["+strings.Repeat("a, ", 50_000)+"]}")
	_, err := Load(check.File(t, dir, "t.yaml", minimalSpec+"use: [wide, wide, wide, wide, wide]"), nil)
	check.Fails(t, err, "over 200000 values")
}

func TestAProviderOfEmbeddingsKeepsTheFormOfPairs(t *testing.T) {
	got := check.Must(mustLoad(t, "", "use=providers/tei").Variants[0].Document())(t).Spec.Features[0]
	check.DeepEqual(t, "the embedder", got.Embedder.Plugin, "openai")
	check.DeepEqual(t, "pair, from the default stack", got.Pair, "absolute")
}
