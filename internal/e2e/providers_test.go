package e2e

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/internal/check"
)

const remote = "testdata/remote.yaml"

// account is a user with a key, a cache and a folder for everything that langkern writes.
type account struct {
	*testing.T
	home string
	env  []string
}

func newAccount(t *testing.T) *account {
	home := t.TempDir()
	return &account{t, home, []string{"LANGKERN_CACHE=" + filepath.Join(home, "cache"), "MY_KEY=" + plantedKey}}
}

func (a *account) do(stdin string, args ...string) (string, error) {
	cmd := langkern(a.T, args...)
	cmd.Env, cmd.Stdin = append(cmd.Env, a.env...), strings.NewReader(stdin)
	output, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%w: %s", err, output)
	}
	check.File(a, check.Must(os.MkdirTemp(a.home, "output"))(a), "text", string(output))
	return string(output), err
}

// try runs the remote spec. An argument that is no flag is an override.
func (a *account) try(sets ...string) (f finished, _ error) {
	out := check.Must(os.MkdirTemp(a.home, "out"))(a)
	args := []string{"run", remote, "--out", out}
	for _, set := range sets {
		if !strings.HasPrefix(set, "--") {
			set = "--set=" + set
		}
		args = append(args, set)
	}
	if _, err := a.do("", args...); err != nil {
		return f, err
	}
	r := check.Must(result.Read[result.Summary](result.Folder{Dir: out}, result.SummaryFile))(a).Runs[0]
	return finished{r, filepath.Join(out, r.Dir)}, nil
}

func (a *account) run(sets ...string) finished {
	a.Helper()
	return check.Must(a.try(sets...))(a)
}

func (s *fakeService) component(plugin, service, more string) string {
	return fmt.Sprintf(`{plugin: %s, model: m, base_url: "%s/%s", api_key_env: MY_KEY, limits: {backoff: 1ms}, %s}`, plugin, s.URL, service, more)
}

func (s *fakeService) writer(plugin, service, more string) string {
	return "models.writer=" + s.component(plugin, service, more)
}

func (s *fakeService) features(plugin, service string) string {
	return "features=[{embedder: " + s.component(plugin, service, "batch: 5") + "}]"
}

func TestOneExperimentRunsOnEveryProvider(t *testing.T) {
	for part, plugin := range map[string]string{
		"openai": "openai", "azure": "openai", "vllm": "openai", "llama.cpp": "openai", "ollama": "openai", "together": "openai",
		"openrouter": "openai", "anthropic": "anthropic", "gemini": "gemini",
	} {
		t.Run(part, func(t *testing.T) {
			t.Parallel()
			s := newFakeService(t)
			// One call at a time, since the replies of a service that takes no seed go by their order.
			f := newAccount(t).run("use=providers/"+part, s.writer(plugin, part, "price: {input: 2, output: 10}"), "models.writer.limits.concurrency=1")
			// A question about the server's model has no body.
			bodies := slices.DeleteFunc(slices.Clone(s.bodies), func(body string) bool { return body == "" })
			written := len(bodies)
			if part == "llama.cpp" {
				written /= 2 // each prompt is laid out first
			}
			check.Near(t, "the dollars", f.Usage.Dollars, float64(written)*(10*2+5*10)/1e6, 1e-12)
			if *f.Score < 0.85 || f.Accepted == 0 || f.Usage.Calls != written || f.Usage.Tokens != 15*(written+f.Usage.CachedCalls) || strings.ContainsAny(f.proposals(t)[0].Text, `"“`) {
				t.Errorf("got %+v, and %q", f.Run, f.proposals(t)[0].Text)
			}
			if strings.Contains(bodies[0], `"n":`) || (part == "anthropic") != (len(f.Notes) == 1) {
				t.Errorf("it sent %s, and noted %q", bodies[0], f.Notes)
			}
		})
	}
}

func TestSeedsProposalsScoresAndVectorsMayEachComeFromAnotherPlace(t *testing.T) {
	s := newFakeService(t)
	f := newAccount(t).run(s.writer("anthropic", "anthropic", ""), s.features("gemini", "gemini"), "models.other="+s.component("openai", "openai", ""),
		"models.judge={plugin: local, "+tinyModel+"}", "proposer={plugin: completion, model: other, scorer: judge}", "chain.prior=false")
	if rows := f.proposals(t); !f.Approximate || !strings.Contains(strings.Join(f.Notes, ""), "approximate") || len(rows) == 0 {
		t.Errorf("got %+v", f.Run)
	}
	_, err := newAccount(t).try(s.writer("openai", "openai", ""), "proposer.plugin=completion")
	check.Fails(t, err, "exit status 2", "give it a scorer")
}

func TestServicesScoreOnlyTheTextThatWasAskedAbout(t *testing.T) {
	s := newFakeService(t)
	for service, api := range map[string]string{"vllm": "completions", "together": "completions", "llama": "llama.cpp"} {
		output := check.Must(newAccount(t).do(" finé\n", "score", "--prompt=It was", "--set=plugin=openai", "--model=m", "--set=api="+api,
			"--set=api_key_env=MY_KEY", "--set=base_url="+s.URL+"/"+service))(t)
		if !strings.Contains(output, `"log_prob":-5,`) {
			t.Errorf("%s: got %s", service, output)
		}
	}
}

func TestAServerThatIgnoresEchoIsCaughtBeforeTheRun(t *testing.T) {
	s := newFakeService(t)
	_, err := newAccount(t).try(s.writer("openai", "deaf", "api: completions"), "chain.prior=false")
	if check.Fails(t, err, "exit status 2", "models.writer.api", "ignores echo"); s.calls() != 1 {
		t.Errorf("it made %d calls", s.calls())
	}
}

func TestFailingCallsChangeNothingAndASecondRunMakesNone(t *testing.T) {
	s := newFakeService(t)
	sets := []string{s.writer("openai", "vllm", "api: completions"), s.features("openai", "openai"), "chain.prior=false"}
	clean := newAccount(t).run(sets...)
	var mu sync.Mutex
	rng, before := rand.New(rand.NewPCG(1, 2)), s.calls()
	s.sabotage = func(w http.ResponseWriter, _ *http.Request, honest []byte) bool {
		mu.Lock()
		defer mu.Unlock()
		switch rng.IntN(15) {
		case 0:
			w.Header().Set("Retry-After-Ms", "3")
			http.Error(w, `{"error": {"message": "Slow down", "code": "rate_limit_exceeded"}}`, http.StatusTooManyRequests)
		case 1:
			http.Error(w, "<html>Bad gateway</html>", http.StatusBadGateway)
		case 2:
			panic(http.ErrAbortHandler) // drops the connection
		case 3:
			_, _ = w.Write(honest[:len(honest)/2])
		case 4:
			_, _ = w.Write([]byte(`{"error": {"message": "The provider is down", "code": 503}}`))
		default:
			return false
		}
		return true
	}
	a := newAccount(t)
	rough := a.run(sets...)
	// The tries that may have been paid for are counted as well, each as an estimate.
	failed := rough.Usage.EstimatedCalls
	counted := failed > 0 && rough.Usage.Calls == clean.Usage.Calls+failed && rough.Usage.Tokens > clean.Usage.Tokens
	tries := s.calls() - before
	if !reflect.DeepEqual(rough.proposals(t), clean.proposals(t)) || !counted || 4*tries < 5*before {
		t.Errorf("after %d tries for %d calls, the trace or the usage differs: %+v and %+v", tries, before, rough.Usage, clean.Usage)
	}

	before = s.calls()
	again := a.run(sets...)
	export := filepath.Join(t.TempDir(), "replies.jsonl")
	check.Must(a.do("", "cache", "export", export))(t)
	keyless := newAccount(t)
	keyless.env = keyless.env[:1]
	check.Must(keyless.do("", "cache", "import", export))(t)
	for _, f := range []finished{again, keyless.run(append(sets, "--cache=replay")...)} {
		if u := f.Usage; s.calls() != before || !reflect.DeepEqual(f.proposals(t), clean.proposals(t)) || u.Calls != 0 || u.Dollars != 0 || u.Tokens != clean.Usage.Tokens {
			t.Errorf("%d more calls, and the usage %+v", s.calls()-before, u)
		}
	}
	_, err := keyless.try(append(sets, "--cache=replay", "seed=2")...)
	check.Fails(t, err, "exit status 1", "a replay makes no call")
	_, err = keyless.try(sets...)
	check.Fails(t, err, "exit status 2", "$MY_KEY is not set")
	if s.calls() != before {
		t.Error("a run without a key made a call")
	}
}

func TestFinalFaultsAreNamedAndNotRetried(t *testing.T) {
	for _, c := range []struct {
		plugin string
		status int
		body   string
		want   string
	}{
		{"openai", 401, `{"error": {"message": "Incorrect API key provided: ` + plantedKey + `"}}`, "the key was refused"},
		{"openai", 429, `{"error": {"message": "Pay up", "type": "insufficient_quota"}}`, "the quota or credit is spent"},
		{"openai", 400, `{"error": {"message": "Unsupported parameter: temperature", "code": "unsupported_parameter"}}`, "Unsupported parameter"},
		{"openai", 200, strings.Repeat(" ", 65<<20), "a reply of over 64 MB"},
		{"openai", 307, ``, "307"},
		{"anthropic", 429, `{"type": "error", "error": {"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}}}`, "is spent"},
		{"gemini", 429, `{"error": {"code": 429, "details": [{"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}]}]}}`, "is spent"},
		{"gemini", 429, `{"error": {"code": 429, "details": [{"retryDelay": "86400.5s"}]}}`, "which is too long"},
	} {
		s := newFakeService(t)
		s.sabotage = func(w http.ResponseWriter, _ *http.Request, _ []byte) bool {
			w.Header().Set("Location", s.URL+"/elsewhere/chat/completions")
			w.WriteHeader(c.status)
			_, _ = w.Write([]byte(c.body))
			return true
		}
		_, err := newAccount(t).try(s.writer(c.plugin, c.plugin, ""), "models.writer.limits.concurrency=1")
		if check.Fails(t, err, "exit status 1", "model "+c.plugin, c.want); s.calls() != 1 {
			t.Errorf("%s: %d calls", c.want, s.calls())
		}
	}
}

func TestOddRepliesAreHandledByName(t *testing.T) {
	for _, c := range [][3]string{
		{"openai", `{"choices": [{"message": {"content": null, "refusal": "No."}, "finish_reason": "stop"}]}`, `"finish":"refused"`},
		{"openai", `{"error": {"code": "content_filter", "message": "Filtered"}}`, `"finish":"refused"`},
		{"openai", `{"choices": [{"message": {"content": "It was"}, "finish_reason": "length"}]}`, `"text":"It was","finish":"length"`},
		{"openai", `{"choices": []}`, "no choices, or one that failed; gave up after 2 tries"},
		{"anthropic", `{"content": [], "stop_reason": "refusal"}`, `"finish":"refused"`},
		{"anthropic", `{"content": [], "stop_reason": "max_tokens"}`, `"finish":"length"`},
		{"gemini", `{"promptFeedback": {"blockReason": "SAFETY"}}`, `"finish":"refused"`},
		{"gemini", `{"candidates": [{"finishReason": "RECITATION"}]}`, `"finish":"refused"`},
		{"openai", `{"data": [{"index": 0, "embedding": [1]}]}`, "1 vectors for 2 texts"},
		{"openai", `{"data": [{"index": 0, "embedding": [1]}, {"index": 0, "embedding": [1]}]}`, "index 0, twice"},
		{"openai", `{"data": [{"index": 0, "embedding": [1]}, {"index": 1, "embedding": [1, 2]}]}`, "differ in length"},
	} {
		s, command := newFakeService(t), "generate"
		s.sabotage = func(w http.ResponseWriter, _ *http.Request, _ []byte) bool { _, _ = w.Write([]byte(c[1])); return true }
		if strings.Contains(c[1], `"data"`) {
			command = "embed"
		}
		output, _ := newAccount(t).do("one\ntwo\n", command, "--set=plugin="+c[0], "--model=m", "--set=api_key_env=MY_KEY",
			"--set=base_url="+s.URL+"/"+c[0], "--set=limits={retries: 1, backoff: 1ms}")
		if !strings.Contains(output, c[2]) {
			t.Errorf("%s gave %s", c[1], output)
		}
	}
}

func TestLimitsAreKept(t *testing.T) {
	// Waits can only be too long on a busy machine, so these are bounds from below.
	generate := func(s *fakeService, limits string) time.Duration {
		check.Must(newAccount(t).do(strings.Repeat("x\n", 12), "generate", "--set=plugin=openai", "--model=m", "--set=api_key_env=MY_KEY",
			"--set=base_url="+s.URL+"/openai", "--set=limits="+limits))(t)
		return s.times[len(s.times)-1].Sub(s.times[0])
	}
	if s := newFakeService(t); generate(s, "{concurrency: 2}") > 0 && s.widest > 2 {
		t.Errorf("%d calls were under way at once", s.widest)
	}
	if took := generate(newFakeService(t), "{requests_per_minute: 1200}"); took < 400*time.Millisecond {
		t.Errorf("12 calls at 20 a second took %s", took)
	}
	if took := generate(newFakeService(t), "{tokens_per_minute: 6000, concurrency: 1}"); took < 500*time.Millisecond {
		t.Errorf("180 tokens at 100 a second took %s", took)
	}
	for name, first := range map[string]func(w http.ResponseWriter, r *http.Request){
		"Retry-After": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		},
		"a call that hangs": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
	} {
		var done atomic.Bool
		s := newFakeService(t)
		s.sabotage = func(w http.ResponseWriter, r *http.Request, _ []byte) bool {
			if done.Swap(true) {
				return false
			}
			first(w, r)
			return true
		}
		if generate(s, "{concurrency: 1, backoff: 1ms, timeout: 1s}"); s.calls() < 13 || s.times[1].Sub(s.times[0]) < 500*time.Millisecond {
			t.Errorf("%s: %d calls, the second after %s", name, s.calls(), s.times[1].Sub(s.times[0]))
		}
	}
}

func TestAKeyGoesToItsServiceAndNowhereElse(t *testing.T) {
	s, a := newFakeService(t), newAccount(t)
	var calls atomic.Int64
	s.sabotage = func(w http.ResponseWriter, r *http.Request, _ []byte) bool {
		if calls.Add(1)%5 != 0 {
			return false
		}
		http.Error(w, "cannot serve "+r.Header.Get("Authorization"), http.StatusInternalServerError)
		return true
	}
	// The outside kernel prints its whole environment, and the key that it is given itself.
	a.env = append(a.env, "ITS_KEY=another-"+plantedKey[3:])
	sets := []string{s.writer("openai", "openai", ""), s.features("openai", "openai"), "kernel={plugin: probe, act: tell, api_key_env: ITS_KEY}"}
	log := string(check.Must(os.ReadFile(filepath.Join(a.run(sets...).dir, result.LogFile)))(t))
	if !strings.Contains(log, "cannot serve Bearer [secret]") || !strings.Contains(log, "ITS_KEY:[secret]") || !strings.Contains(log, "LANGKERN_CORE_SOCKET=") || strings.Contains(log, "MY_KEY") {
		t.Errorf("the log has %s", log)
	}
	_, err := a.try(append(sets, "seed=2", "models.writer.limits.retries=0")...)
	check.Fails(t, err, "[secret]")
	check.Must(a.do("", "cache", "export", filepath.Join(a.home, "export")))(t)
	check.OK(t, filepath.WalkDir(a.home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.Contains(string(check.Must(os.ReadFile(path))(t)), plantedKey[3:]) {
			t.Errorf("%s has the key", path)
		}
		return err
	}))

	// The vendor's own variable is not sent to another address.
	a.env = append(a.env, "OPENAI_API_KEY="+plantedKey)
	_, err = a.try(s.writer("openai", "openai", ""), "models.writer.api_key_env=null", "--cache=off")
	check.Fails(t, err, "the key was refused")
}
