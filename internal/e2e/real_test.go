package e2e

import (
	"encoding/json"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/internal/check"
)

// The tests in this file download models, and are run by make verify.

const realWriter = "HuggingFaceTB/SmolLM2-135M-Instruct"

// online returns an account that can reach the hub, and finds the Python plugin.
func online(t *testing.T) *account {
	if os.Getenv("LANGKERN_TEST_GGUF") == "" {
		t.Skip("needs downloads, transformers and llama-server; run make verify")
	}
	a := newAccount(t)
	a.env = append(append([]string{"HF_HUB_OFFLINE=", "HF_HOME="}, os.Environ()...), append(a.env, "LANGKERN_PLUGIN_PATH="+filepath.Dir(python(t)))...)
	return a
}

func llamaServer(t *testing.T) string {
	free := check.Must((&net.ListenConfig{}).Listen(t.Context(), "tcp", "127.0.0.1:0"))(t)
	_, port, _ := net.SplitHostPort(free.Addr().String())
	check.OK(t, free.Close())
	server := exec.CommandContext(t.Context(), "llama-server", "--model", os.Getenv("LANGKERN_TEST_GGUF"), "--host", "127.0.0.1", "--port", port, "--ctx-size", "2048")
	check.OK(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	for range 600 {
		if response, err := http.Get("http://127.0.0.1:" + port + "/health"); err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK {
			return "http://127.0.0.1:" + port
		}
		time.Sleep(100 * time.Millisecond)
	}
	t.Fatal("llama-server did not come up")
	return ""
}

type answered struct {
	Text    string
	LogProb float64 `json:"log_prob"`
	Vector  []float32
}

func (a *account) ask(line string, args ...string) (out answered) {
	a.Helper()
	output := check.Must(a.do(line, args...))(a)
	check.OK(a, json.Unmarshal([]byte(output[strings.Index(output, "{"):]), &out))
	return out
}

func TestRealProvidersAgreeAndRunOneExperiment(t *testing.T) {
	a := online(t)
	url := llamaServer(t)
	var want float64
	for _, writer := range [][]string{
		{"plugin=local", "model=" + realWriter},
		{"plugin=openai", "model=smol", "api=llama.cpp", "base_url=" + url},
		{"plugin=transformers", "model=" + realWriter},
	} {
		out := t.TempDir()
		score := []string{"score", "--chat", "--prompt=Write one sentence about rain.", `--start="`}
		experiment := []string{"run", "quickstart", "--out", out, "--set=seeds.per_class=6", "--set=chain={count: 2, steps: 4, prior: false}",
			`--set=seeds.prompts=[{user: "Write one short sentence from a very {label} film review.", start: '"'}]`}
		for _, option := range writer {
			score, experiment = append(score, "--set="+option), append(experiment, "--set=models.writer."+option)
		}
		got := a.ask("It fell on the café all night.\n", score...).LogProb
		if want == 0 {
			want = got
		}
		check.Near(t, writer[0]+": the log-probability", got, want, 0.05)
		check.Must(a.do("", experiment...))(t)
		r := check.Must(result.Read[result.Summary](result.Folder{Dir: out}, result.SummaryFile))(t).Runs[0]
		if t.Logf("%s: log-probability %.4f, score %.3f, %d of %d accepted, %.0f s", writer[0], got, *r.Score, r.Accepted, r.Proposals, r.Seconds); r.Seeds != 12 || r.Proposals < 8 {
			t.Errorf("got %+v", r)
		}
	}
	_, err := a.try("models.writer={plugin: openai, model: smol, api: completions, base_url: '"+url+"/v1'}", "chain.prior=false")
	check.Fails(t, err, "ignores echo")
	if text := a.ask("Name a colour.\n", "generate", "--chat", "--max-tokens=8", "--set=plugin=openai", "--model=smol", "--set=base_url="+url+"/v1").Text; text == "" {
		t.Error("the chat route wrote nothing")
	}
}

func TestRealTransformersEmbedsAndTranslates(t *testing.T) {
	a, plugin := online(t), "--set=plugin=transformers"
	theirs := a.ask("A fine film.\n", "embed", plugin, "--model=intfloat/e5-small-v2", "--set=prefix='query: '")
	check.Near(t, "the cosine", numeric.Dot(theirs.Vector, a.ask("A fine film.\n", "embed").Vector), 1, 1e-5)

	const t5, request = "--model=google-t5/t5-small", "translate English to German: The house is small."
	german := a.ask(request+"\n", "generate", plugin, t5, "--temperature=0").Text
	own, other := a.ask(german+"\n", "score", plugin, t5, "--prompt="+request), a.ask("Der Hund ist müde.\n", "score", plugin, t5, "--prompt="+request)
	if german != "Das Haus ist klein." || own.LogProb < other.LogProb+5 {
		t.Errorf("it wrote %q, which scores %g against %g", german, own.LogProb, other.LogProb)
	}
	check.Must(a.do("", "plugins", "check", "transformers", "--kind=model", "--set=model="+realWriter))(t)
}
