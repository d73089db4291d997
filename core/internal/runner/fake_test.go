package runner

// This file lets the tests run whole sweeps without the langkern executable. The test binary serves one small
// component of each kind, when the host starts it again as a plugin.

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/langkern/langkern/core/internal/host"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/check"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == host.ServeCommand {
		plugin.Serve(plugin.Plugin{Version: "1", Components: fakeComponents()})
		return
	}
	os.Exit(m.Run())
}

type noOptions struct{}

// always returns a function that opens the same instance each time.
func always[T any](instance T) func(context.Context, plugin.Env, noOptions) (T, error) {
	return func(context.Context, plugin.Env, noOptions) (T, error) { return instance, nil }
}

func fakeComponents() []plugin.Component {
	dot := plugin.KernelFunc(func(a, b plugin.Point) float64 { return numeric.Dot(a.Vector, b.Vector) })
	components := []plugin.Component{
		plugin.NewModel("parrot", "", parrot{Model: "parrot"}, openParrot),
		plugin.NewEmbedder("letters", "", noOptions{}, always[plugin.Embedder](letterCounts{})),
		plugin.NewProposer("suffix", "", noOptions{}, always[plugin.Proposer](suffixProposer{})),
		plugin.NewKernel("dot", "", noOptions{}, always[plugin.Kernel](dot)),
		plugin.NewSolver("means", "", noOptions{}, always[plugin.Solver](meansSolver{})),
	}
	for i := range components {
		components[i].Code = "engine-1"
	}
	return components
}

// parrot repeats its prompt, followed by a number. Each reply costs ten tokens.
type parrot struct {
	// Model is there because a dry run takes a built-in component without this option for one that costs nothing.
	Model string `json:"model"`
}

func openParrot(_ context.Context, _ plugin.Env, p parrot) (any, error) { return p, nil }

func (parrot) Generate(_ context.Context, batch []plugin.Generation) ([]plugin.Completion, error) {
	replies := make([]plugin.Completion, len(batch))
	for i, g := range batch {
		text := fmt.Sprint(g.Prompt.User, " ", g.Seed)
		replies[i] = plugin.Completion{Text: text, Finish: plugin.FinishStop, PromptTokens: 5, OutputTokens: 5}
	}
	return replies, nil
}

// letterCounts embeds a text by how often it has each small letter. It says that it cannot read Cyrillic or emoji.
type letterCounts struct{}

func (letterCounts) Embed(_ context.Context, items []plugin.Item) ([]plugin.Embedding, error) {
	embeddings := make([]plugin.Embedding, len(items))
	for i, item := range items {
		vector := make([]float32, 26)
		for _, r := range item.Text {
			if r >= 'a' && r <= 'z' {
				vector[r-'a']++
			}
		}
		numeric.Normalize(vector)
		embeddings[i].Vector = vector
		embeddings[i].Unreadable = strings.ContainsFunc(item.Text, func(r rune) bool {
			return unicode.In(r, unicode.Cyrillic, unicode.So)
		})
	}
	return embeddings, nil
}

// suffixProposer adds a number to the parent.
type suffixProposer struct{}

func (suffixProposer) Traits() plugin.ProposerTraits {
	return plugin.ProposerTraits{Q: plugin.QUnknown}
}

func (suffixProposer) Propose(_ context.Context, moves []plugin.Move) ([]plugin.Candidate, error) {
	candidates := make([]plugin.Candidate, len(moves))
	for i, m := range moves {
		candidates[i].Text = fmt.Sprint(m.Parent.Text, " ", m.Seed)
	}
	return candidates, nil
}

func (suffixProposer) Density(context.Context, []plugin.Transition) ([]plugin.Density, error) {
	return nil, errors.ErrUnsupported
}

// meansSolver classifies a point by which class's mean it is more like. That needs no kernel values to fit.
type meansSolver struct{}

func (meansSolver) Traits() plugin.SolverTraits                    { return plugin.SolverTraits{} }
func (meansSolver) Extend(context.Context, int, [][]float64) error { return nil }

func (meansSolver) Solve(_ context.Context, problems []plugin.Problem) ([]plugin.Solution, error) {
	solutions := make([]plugin.Solution, len(problems))
	for i, p := range problems {
		classSize := map[float64]float64{}
		for _, y := range p.Targets {
			classSize[y]++
		}
		solutions[i].Stop = plugin.StopConverged
		for _, y := range p.Targets {
			solutions[i].Weights = append(solutions[i].Weights, y/classSize[y])
		}
	}
	return solutions, nil
}

// noReport is a report with no files.
type noReport struct{}

func (noReport) TableFiles() []string { return nil }

func (noReport) Render(store.Folder, *store.Summary) (store.Files, error) {
	return store.Files{}, nil
}

func (noReport) RenderRun(store.Folder, *store.Summary, string) (store.Files, error) {
	return store.Files{}, nil
}

// fakeSpec sorts texts of the letter a from texts of the letter z. It has 4 seeds, and its chains take 8 steps in all.
const fakeSpec = `
name: fake
use: [stacks/none]
task:
  description: Letters.
  labels: [aaa, zzz]
  eval: {file: eval.csv}
models:
  writer: {plugin: parrot}
features:
  - embedder: {plugin: letters}
seeds:
  model: writer
  per_class: 2
  prompts: [{user: "{label}"}]
proposer: {plugin: suffix}
kernel: {plugin: dot}
solver: {plugin: means}
search: {c: 1}
chain: {count: 2, steps: 4, refresh: 2, accept: all, label: inherited}
`

// fakeEvalRows has three rows that the classifier gets right, and one that it gets wrong.
const fakeEvalRows = "text,label\naab,aaa\nbaa,aaa\nzzy,zzz\naac,zzz\n"

// project is a folder with the fake spec and its data, and a runner that has the fake components.
type project struct {
	t      *testing.T
	dir    string
	runner *Runner
}

func newProject(t *testing.T) *project {
	t.Helper()
	dir := t.TempDir()
	check.File(t, dir, "fake.yaml", fakeSpec)
	check.File(t, dir, "eval.csv", fakeEvalRows)

	var entries []string
	for _, c := range fakeComponents() {
		entries = append(entries, host.CatalogueEntry(c.Kind, c.Name))
	}
	variables := map[string]string{"LANGKERN_CACHE": filepath.Join(dir, "cache")}
	getenv := func(name string) string { return variables[name] }
	config := host.Config{
		Executable: check.Must(os.Executable())(t),
		Builtins:   host.Catalogue{"fake": entries},
		Getenv:     getenv,
	}
	h := check.Must(host.Start(t.Context(), config))(t)
	t.Cleanup(h.Close)
	return &project{t: t, dir: dir, runner: &Runner{Host: h, Getenv: getenv, Progress: func(Progress) {}}}
}

// plan checks the fake spec with some keys set.
func (p *project) plan(sets ...string) (*Sweep, error) {
	experiment, err := spec.Load(filepath.Join(p.dir, "fake.yaml"), sets)
	if err != nil {
		return nil, err
	}
	return p.runner.Sweep(p.t.Context(), experiment)
}

func (p *project) sweep(sets ...string) *Sweep {
	p.t.Helper()
	return check.Must(p.plan(sets...))(p.t)
}

// options returns those for running into a folder of the project's.
func (p *project) options(folder string) Options {
	return Options{Target: store.Target{Folder: store.Folder{Dir: filepath.Join(p.dir, folder)}, Report: noReport{}}}
}

// run runs the fake spec to its end, and returns its only run.
func (p *project) run(folder string, sets ...string) store.Run {
	p.t.Helper()
	summary := check.Must(p.sweep(sets...).Run(p.t.Context(), p.options(folder)))(p.t)
	run := summary.Runs[0]
	if run.Status != store.Done {
		p.t.Fatalf("the run's status is %s, want done: %s", run.Status, run.Error)
	}
	return run
}

// runFolder returns a run's own folder.
func (p *project) runFolder(folder string, run store.Run) store.Folder {
	return p.options(folder).Folder.In(run.Dir)
}
