package host_test

// The tests of package host_test use the host as the runner does, against real processes. The test binary
// itself is their plugin: when the host starts it as one, TestMain serves the fake components below.

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/langkern/langkern/core/internal/host"
	sdk "github.com/langkern/langkern/core/plugin"
)

func TestMain(m *testing.M) {
	outsideName, isOutside := strings.CutPrefix(filepath.Base(os.Args[0]), "langkern-plugin-")
	switch {
	case isOutside && outsideName == "broken":
		fmt.Fprintln(os.Stderr, "a library is missing")
		os.Exit(1)
	case isOutside:
		serve(
			sdk.NewModel(outsideName, "", fakeOptions{}, openFakeModel),
			sdk.NewModel(outsideName+"-mini", "", fakeOptions{}, openFakeModel),
		)
	case len(os.Args) > 1 && os.Args[1] == host.ServeCommand:
		serve(
			sdk.NewModel("fake", "", fakeOptions{}, openFakeModel).IgnoringTask(),
			sdk.NewEmbedder("fake", "", fakeOptions{}, openFakeEmbedder),
			sdk.NewProposer("fake", "", fakeOptions{}, openFakeProposer),
			sdk.NewJudge("fake", "", fakeOptions{}, openFakeJudge),
			sdk.NewJudge("delegating", "", fakeOptions{}, openDelegatingJudge),
			sdk.NewSolver("fake", "", fakeOptions{}, openFakeSolver),
		)
	default:
		m.Run()
	}
}

// builtins is the catalogue of the plugin that TestMain serves for [host.ServeCommand].
var builtins = host.Catalogue{
	"fakes": {"model fake", "embedder fake", "proposer fake", "judge fake", "judge delegating", "solver fake"},
}

func serve(components ...sdk.Component) {
	for i := range components {
		components[i].Code = "fake-1"
	}
	sdk.Serve(sdk.Plugin{Version: "1.0", Components: components})
}

type fakeOptions struct {
	// Dir is where the component and its test leave files for each other.
	Dir     string `json:"dir"`
	Service bool   `json:"service"`
	Batch   int    `json:"batch"`
	// Revision is the ID that the component loads. Without one, its replies are not cached.
	Revision string `json:"revision"`
	KeyEnv   string `json:"api_key_env"`
}

// fake is what the fake components share. It records what it is asked in the files "loads" and "calls".
type fake struct {
	fakeOptions
	env sdk.Env
}

func (f fake) Load(context.Context, func(sdk.Progress)) (sdk.Revision, error) {
	f.appendLine("loads", "load")
	if newer, err := os.ReadFile(filepath.Join(f.Dir, "newer-revision")); err == nil {
		return sdk.Revision{ID: string(newer)}, nil
	}
	return sdk.Revision{ID: f.Revision}, nil
}

func (f fake) appendLine(name, line string) {
	file, err := os.OpenFile(filepath.Join(f.Dir, name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		panic(err)
	}
	defer func() { _ = file.Close() }()
	_, _ = fmt.Fprintln(file, line)
}

func (f fake) exists(name string) bool {
	_, err := os.Stat(filepath.Join(f.Dir, name))
	return err == nil
}

// isFirstTime is true once for each text, however often the plugin is restarted.
func (f fake) isFirstTime(text string) bool {
	first := !f.exists(text)
	f.appendLine(text, "seen")
	return first
}

// act records a call, and then misbehaves as its first text says.
func (f fake) act(texts ...string) error {
	f.appendLine("calls", strings.Join(texts, "+"))
	text := texts[0]
	if always, isOnce := strings.CutSuffix(text, " once"); isOnce && f.isFirstTime(text) {
		text = always
	}

	switch text {
	case "crash":
		fmt.Fprintln(os.Stderr, "my last words")
		os.Exit(1)
	case "hang":
		time.Sleep(time.Hour)
	case "wait":
		for !f.exists("proceed") {
			time.Sleep(time.Millisecond)
		}
	case "busy":
		return &sdk.TransientError{Message: "too many requests", After: time.Millisecond}
	case "garbled":
		return errors.New("the reply makes no sense")
	case "bad option":
		return sdk.Invalid("batch", "is too large")
	case "leak":
		return fmt.Errorf("the key %s is wrong", f.env.Vars[f.KeyEnv])
	}
	return nil
}

// Each reply of the fake model takes this many tokens.
const (
	promptTokens = 10
	outputTokens = 5
	replyTokens  = promptTokens + outputTokens
)

// fakeModel replies "re: TEXT" to the prompt TEXT. To the prompt "pid", it replies with its process ID.
type fakeModel struct{ fake }

func openFakeModel(_ context.Context, env sdk.Env, options fakeOptions) (any, error) {
	return fakeModel{fake{options, env}}, nil
}

func (m fakeModel) Traits() sdk.ModelTraits {
	return sdk.ModelTraits{Generates: true, Service: m.Service, Batch: m.Batch}
}

func (m fakeModel) Generate(_ context.Context, requests []sdk.Generation) ([]sdk.Completion, error) {
	var texts []string
	var replies []sdk.Completion
	for _, request := range requests {
		text := request.Prompt.User
		reply := sdk.Completion{
			Text:         "re: " + text,
			Finish:       sdk.FinishStop,
			PromptTokens: promptTokens,
			OutputTokens: outputTokens,
		}
		if text == "pid" {
			reply.Text = fmt.Sprint(os.Getpid())
		}
		texts = append(texts, text)
		replies = append(replies, reply)
	}
	return replies, m.act(texts...)
}

// fakeEmbedder gives a text's length as its vector.
type fakeEmbedder struct{ fake }

func openFakeEmbedder(_ context.Context, env sdk.Env, options fakeOptions) (sdk.Embedder, error) {
	return fakeEmbedder{fake{options, env}}, nil
}

func (e fakeEmbedder) Traits() sdk.EmbedderTraits { return sdk.EmbedderTraits{Service: e.Service} }

func (e fakeEmbedder) Embed(_ context.Context, items []sdk.Item) ([]sdk.Embedding, error) {
	var embeddings []sdk.Embedding
	for _, item := range items {
		embeddings = append(embeddings, sdk.Embedding{Vector: []float32{float32(len(item.Text))}})
	}
	return embeddings, e.act(items[0].Text)
}

// fakeProposer proposes what the spec's model "writer" replies to the parent.
type fakeProposer struct{ writer sdk.RemoteModel }

func openFakeProposer(ctx context.Context, env sdk.Env, _ fakeOptions) (sdk.Proposer, error) {
	writer, err := env.Core.Model(ctx, "writer")
	return fakeProposer{writer}, err
}

func (fakeProposer) Traits() sdk.ProposerTraits { return sdk.ProposerTraits{Q: sdk.QUnknown} }

func (p fakeProposer) Propose(ctx context.Context, moves []sdk.Move) ([]sdk.Candidate, error) {
	replies, err := p.writer.Generate(ctx, generations(moves[0].Parent.Text))
	if err != nil {
		return nil, err
	}
	return []sdk.Candidate{replies[0].Candidate()}, nil
}

func (fakeProposer) Density(context.Context, []sdk.Transition) ([]sdk.Density, error) {
	return nil, errors.ErrUnsupported
}

// fakeSolver crashes on a problem that has any rows, and solves an empty one.
type fakeSolver struct{ fake }

func openFakeSolver(_ context.Context, env sdk.Env, options fakeOptions) (sdk.Solver, error) {
	return fakeSolver{fake{options, env}}, nil
}

func (fakeSolver) Traits() sdk.SolverTraits { return sdk.SolverTraits{} }

func (fakeSolver) Extend(context.Context, int, [][]float64) error { return nil }

func (s fakeSolver) Solve(_ context.Context, problems []sdk.Problem) ([]sdk.Solution, error) {
	if len(problems[0].Rows) > 0 {
		return nil, s.act("crash")
	}
	return []sdk.Solution{{Stop: sdk.StopConverged}}, nil
}
