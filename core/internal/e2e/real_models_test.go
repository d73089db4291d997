package e2e

// These tests download real models, and are run by make verify.

import (
	"encoding/json"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/linalg"
)

const realWriter = "HuggingFaceTB/SmolLM2-135M-Instruct"

// newOnlineAccount returns an account that can reach the hub and finds the transformers plugin, or skips the test.
func newOnlineAccount(t *testing.T) *account {
	t.Helper()
	if os.Getenv("LANGKERN_TEST_GGUF") == "" {
		t.Skip("needs downloads, transformers and llama-server; run make verify")
	}
	user := newAccount(t)
	// A later value of a variable overrides an earlier one.
	user.env = slices.Concat(
		[]string{"HF_HUB_OFFLINE=", "HF_HOME="},
		os.Environ(),
		user.env,
		[]string{"LANGKERN_PLUGIN_PATH=" + filepath.Dir(needPython(t))},
	)
	return user
}

// startLlamaServer serves the model in $LANGKERN_TEST_GGUF on loopback, and returns its URL once it is ready.
func startLlamaServer(t *testing.T) string {
	t.Helper()
	listener := check.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	check.OK(t, listener.Close())

	server := exec.CommandContext(t.Context(), "llama-server",
		"--model", os.Getenv("LANGKERN_TEST_GGUF"), "--host", "127.0.0.1", "--port", port, "--ctx-size", "2048")
	check.OK(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })

	url := "http://127.0.0.1:" + port
	waitUntil(t, "llama-server is ready", func() bool {
		response, err := http.Get(url + "/health")
		if err != nil {
			return false
		}
		_ = response.Body.Close()
		return response.StatusCode == http.StatusOK
	})
	return url
}

// modelReply is a line of output from generate, score or embed.
type modelReply struct {
	Text    string
	LogProb float64 `json:"log_prob"`
	Vector  []float32
}

// askModel runs generate, score or embed on one line of input.
func askModel(user *account, line string, args ...string) modelReply {
	user.t.Helper()
	output := user.mustWithInput(line+"\n", args...)
	afterProgress := output[strings.Index(output, "{"):]
	var reply modelReply
	check.OK(user.t, json.Unmarshal([]byte(afterProgress), &reply))
	return reply
}

func TestRealProvidersAgreeAndRunOneExperiment(t *testing.T) {
	user := newOnlineAccount(t)
	url := startLlamaServer(t)

	// These are three ways to run one model. The first gives the log-probability that the others must match.
	var want float64
	for i, writer := range [][]string{
		{"plugin=local", "model=" + realWriter},
		{"plugin=openai", "model=smol", "api=llama.cpp", "base_url=" + url},
		{"plugin=transformers", "model=" + realWriter},
	} {
		score := []string{"score", "--chat", "--prompt=Write one sentence about rain.", `--start="`}
		got := askModel(user, "It fell on the café all night.", withSets(score, writer...)...).LogProb
		if i == 0 {
			want = got
		}
		check.Near(t, writer[0]+": the log-probability", got, want, 0.05)

		run := runShortQuickstart(user, writer)
		t.Logf("%s: log-probability %.4f, score %.3f, %d of %d accepted, %.0f s",
			writer[0], got, *run.Score, run.Accepted, run.Proposals, run.Seconds)
		check.Equal(t, writer[0]+": the seeds", run.Seeds, 12)
		wantAtLeast(t, writer[0]+": the proposals", run.Proposals, 8)
	}

	// The server's copy of OpenAI's API can write, but cannot score.
	completions := "models.writer={plugin: openai, model: smol, api: completions, base_url: '" + url + "/v1'}"
	_, err := user.tryRemote(completions, "chain.prior=false")
	check.Fails(t, err, "ignores echo")
	chat := askModel(user, "Name a colour.",
		"generate", "--chat", "--max-tokens=8", "--set=plugin=openai", "--model=smol", "--set=base_url="+url+"/v1")
	wantNotEqual(t, "the text from the chat route", chat.Text, "")
}

// runShortQuickstart runs a few steps of the quickstart, with the given options for its writer.
func runShortQuickstart(user *account, writerOptions []string) finishedRun {
	user.t.Helper()
	args := withSets([]string{"run", "quickstart"},
		"seeds.per_class=6",
		"chain={count: 2, steps: 4, prior: false}",
		`seeds.prompts=[{user: "Write one short sentence from a very {label} film review.", start: '"'}]`,
	)
	for _, option := range writerOptions {
		args = withSets(args, "models.writer."+option)
	}
	return runsIn(user.t, user.results(args...))[0]
}

func TestRealTransformersEmbedsAndTranslates(t *testing.T) {
	user := newOnlineAccount(t)
	const plugin = "--set=plugin=transformers"

	theirs := askModel(user, "A fine film.", "embed", plugin, "--model=intfloat/e5-small-v2")
	ours := askModel(user, "A fine film.", "embed")
	check.Near(t, "the cosine", linalg.Dot(theirs.Vector, ours.Vector), 1, 1e-5)

	const t5 = "--model=google-t5/t5-small"
	const request = "translate English to German: The house is small."
	german := askModel(user, request, "generate", plugin, t5, "--temperature=0").Text
	check.Equal(t, "the translation", german, "Das Haus ist klein.")

	right := askModel(user, german, "score", plugin, t5, "--prompt="+request)
	wrong := askModel(user, "Der Hund ist müde.", "score", plugin, t5, "--prompt="+request)
	wantAtLeast(t, "the translation's log-probability", right.LogProb, wrong.LogProb+5)

	user.must("plugins", "check", "transformers", "--kind=model", "--set=model="+realWriter)
}
