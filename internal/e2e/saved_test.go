package e2e

// These tests are of what langkern does when something that it saved, or relied on, has changed.

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/trace"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/checksum"
)

// rewriteModel returns the path of a changed copy of a run's model.
func rewriteModel(t *testing.T, f finished, change func(object)) string {
	t.Helper()
	var model object
	check.OK(t, json.Unmarshal(check.Must(os.ReadFile(filepath.Join(f.dir, result.ModelFile)))(t), &model))
	change(model)
	return check.File(t, t.TempDir(), result.ModelFile, string(check.Must(json.Marshal(model))(t)))
}

// tinyBert returns a copy of the tiny embedder, and a function that gives it other weights.
func tinyBert(t *testing.T) (dir string, retrain func()) {
	dir = filepath.Join(t.TempDir(), "bert")
	check.OK(t, os.CopyFS(dir, os.DirFS("../../plugins/local/testdata/tiny-bert")))
	return dir, func() {
		path := filepath.Join(dir, "model.safetensors")
		weights := check.Must(os.ReadFile(path))(t)
		rng := rand.New(rand.NewPCG(1, 2))
		// The last byte of each little-endian number has its sign.
		for i := len(weights) - 1; i > len(weights)/2; i -= 4 {
			weights[i] ^= byte(rng.IntN(2)) << 7
		}
		check.OK(t, os.WriteFile(path, weights, 0o666))
	}
}

func TestAModelRefusesAnEmbedderOrKernelThatHasChanged(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	bert, retrain := tinyBert(t)
	f := run(t, offline, "features=[{embedder: {plugin: lexical}}, {weight: 0.01, embedder: {plugin: local, model: "+bert+"}}]")
	older := rewriteModel(t, f, func(m object) {
		delete(m, "checks")
		delete(m["features"].([]any)[1].(object), "fingerprint")
	})
	otherKernel := rewriteModel(t, f, func(m object) { m["kernel"] = object{"plugin": "linear", "options": object{}} })
	check.Must(a.do("hello\n", "predict", older))(t)
	_, err := a.do("hello\n", "predict", otherKernel)
	check.Fails(t, err, "exit status 2", "the kernel linear has changed")

	retrain()
	for _, model := range []string{f.dir, older} {
		_, err := a.do("hello\n", "predict", model)
		check.Fails(t, err, "exit status 2", "the embedder local has changed since the model was saved")
	}
}

func TestARunWithNewWeightsKeepsTheOldModelUntilItIsDone(t *testing.T) {
	t.Parallel()
	bert, retrain := tinyBert(t)
	s := planned(t, offline, "features=[{embedder: {plugin: local, model: "+bert+"}}]")
	out := complete(t, s, t.TempDir())
	home := result.Folder{Dir: out}.In(s.Summary.Runs[0].Dir)
	before := check.Must(home.ReadFile(result.ModelFile))(t)

	retrain()
	s = planned(t, offline, "features=[{embedder: {plugin: local, model: "+bert+"}}]")
	failWriting(t, s, out, result.PredictionsFile)
	if check.Must(result.Whole(home))(t) == nil || !bytes.Equal(check.Must(home.ReadFile(result.ModelFile))(t), before) {
		t.Fatal("the failed run has spoilt the earlier result")
	}
	complete(t, s, out)
	if bytes.Equal(check.Must(home.ReadFile(result.ModelFile))(t), before) || home.Has("redo") {
		t.Error("the new result has not replaced the earlier one")
	}
}

func TestADamagedRunIsDoneAgainAndAnEditedOneIsNot(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	out := a.succeed("run", offline)
	home := result.Folder{Dir: out}.In(check.Must(result.Open(result.Folder{Dir: out}))(t).Runs[0].Dir)
	for _, name := range []string{result.ModelFile, result.PredictionsFile, result.TraceFile, result.SupportFile} {
		check.OK(t, os.Truncate(home.Path(name), 300))
		output := check.Must(a.do("", "run", offline, "--out", out))(t)
		if strings.Contains(output, "already done") {
			t.Errorf("a run with a damaged %s counts as done", name)
		}
	}
	model := check.Must(home.ReadFile(result.ModelFile))(t)
	edited := bytes.ReplaceAll(model, []byte(`"billing"`), []byte(`"money"`))
	check.OK(t, home.WriteBytes(result.ModelFile, edited))
	_, err := a.do("", "run", offline, "--out", out)
	check.Fails(t, err, "exit status 2", "model.json has changed since its run finished", "--force")

	check.Must(a.do("", "run", offline, "--out", out, "--force"))(t)
	if got := check.Must(home.ReadFile(result.ModelFile))(t); !bytes.Equal(got, model) {
		t.Error("--force has not restored the model")
	}
	if !home.Has("model.json.kept-" + checksum.Of(edited)[:8]) {
		t.Error("no copy of the edited model was kept")
	}
}

func TestAPoolThatIsEditedDuringASweepGivesEveryRunTheSameRows(t *testing.T) {
	t.Parallel()
	pool := check.File(t, t.TempDir(), "pool.txt", "OLD card\nOLD van\n")
	s := planned(t, offline, "proposer={plugin: pool, file: "+pool+"}", "repeats=2")
	check.OK(t, os.WriteFile(pool, []byte("NEW fee\nNEW box\n"), 0o666))
	out := complete(t, s, t.TempDir())
	for _, r := range s.Summary.Runs {
		f := finished{dir: filepath.Join(out, r.Dir)}
		for _, row := range table[trace.Proposal](t, f, result.TraceFile) {
			if !strings.HasPrefix(row.Text, "OLD") {
				t.Fatalf("the run proposed %q, want a row that the file had when the sweep began", row.Text)
			}
		}
		if spec := check.Must(os.ReadFile(filepath.Join(f.dir, result.SpecFile)))(t); !bytes.Contains(spec, []byte(pool)) {
			t.Errorf("spec.yaml does not name %s:\n%s", pool, spec)
		}
	}
}

func TestPairsBegunFromTheUsersRowsArePrivate(t *testing.T) {
	t.Parallel()
	rows := check.File(t, t.TempDir(), "rows.txt", "Pemberton one\nPemberton two\nThe parcel is late\n")
	for _, kernel := range []string{"rbf", "nystrom"} {
		f := run(t, pairs, "seeds.first={from: {file: "+rows+"}}", "kernel.plugin="+kernel)
		if f.SharedTexts != 1 {
			t.Errorf("%d first texts were held out, want the 1 that is half of an evaluation pair", f.SharedTexts)
		}
		predictsAsRecorded(t, f, 1e-9)
		alone := rewriteModel(t, f, func(m object) {
			// The landmarks of nystrom are in its state, and are texts of the user's.
			_, hasState := m["kernel"].(object)["state"]
			if hasState != (kernel == "rbf") || strings.Contains(string(check.Must(json.Marshal(m))(t)), "Pemberton") {
				t.Errorf("model.json with %s holds the user's rows", kernel)
			}
		})
		c, err := classify.Open(t.Context(), alone, opening())
		if kernel == "nystrom" {
			check.Fails(t, err, "model.private.json")
			continue
		}
		check.OK(t, err)
		c.Close()
	}
}

// serve opens its model as a Go program does.
func TestExplanationsShowNoPrivateRowUnlessAsked(t *testing.T) {
	t.Parallel()
	pool := check.File(t, t.TempDir(), "pool.txt", "Pemberton was charged\nThe Pemberton parcel\n")
	f := run(t, offline, "proposer={plugin: pool, file: "+pool+"}", "chain.accept=all")
	for _, show := range []bool{false, true} {
		model := check.Must(classify.Read(f.dir))(t)
		model.ShowPrivate = show
		c := check.Must(model.Open(t.Context(), opening()))(t)
		answers := check.Must(c.Predict(t.Context(), []classify.Input{{Text: "a parcel was charged", Explain: 100}}))(t)
		c.Close()
		text := string(check.Must(json.Marshal(answers))(t))
		if strings.Contains(text, "Pemberton") != show || strings.Contains(text, "(private row") == show {
			t.Errorf("with ShowPrivate %v, got %s", show, text)
		}
	}
}

func TestGeneratedTextsThatCannotBeUsedNeverJoin(t *testing.T) {
	t.Parallel()
	s := newFakeService(t)
	var replies atomic.Int64
	s.sabotage = func(w http.ResponseWriter, _ *http.Request, _ []byte) bool {
		text := []string{"a zero \x00 byte", "When will the refund reach me?", "", ""}[replies.Add(1)%4]
		if text == "" {
			return false
		}
		reply := object{"choices": []any{object{"finish_reason": "stop", "message": object{"content": text}}}}
		return json.NewEncoder(w).Encode(reply) == nil
	}
	f := newAccount(t).run(s.writer("openai", "openai", ""), "chain.accept=all", "chain.label=inherited")
	reasons := map[string]int{}
	for _, row := range f.proposals(t) {
		reasons[row.Reason]++
	}
	if reasons["garbled"] == 0 || reasons["held_out"] == 0 || f.SharedTexts == 0 {
		t.Errorf("got the reasons %v and %d shared texts, want some garbled and some held out", reasons, f.SharedTexts)
	}
	for _, row := range table[trace.Support](t, f, result.SupportFile) {
		if strings.Contains(row.Text, "zero") || strings.Contains(row.Text, "reach me") {
			t.Errorf("%q is a support sentence", row.Text)
		}
	}
}

func TestMergeRefusesShardsThatLoadedDifferentWeights(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	bert, retrain := tinyBert(t)
	shard := func(part string) string {
		return a.succeed("run", offline, "--shard", part, "--set", "sweep.grid.chain.steps=[1, 2]",
			"--set", "features=[{embedder: {plugin: local, model: "+bert+"}}]")
	}
	first := shard("1/2")
	a.succeed("merge", first, shard("2/2"))
	retrain()
	_, err := a.do("", "merge", first, shard("2/2"), "--out", a.folder())
	check.Fails(t, err, "exit status 2", "different weights: features.0.embedder")

	// The first shard still holds its run with the old weights, but has been asked for a new one.
	_, err = a.do("", "run", offline, "--shard", "1/2", "--set", "sweep.grid.chain.steps=[1, 2]", "--out", first,
		"--set", "features=[{embedder: {plugin: local, model: "+bert+"}}]", "--set", "budget.tokens=0", "--cache=off")
	check.Fails(t, err, "exit status 4")
	_, err = a.do("", "merge", first, "--out", a.folder())
	check.Fails(t, err, "exit status 1", "last command stopped")
}

func TestARunThatHadNoPriceMissesALaterGateInDollars(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	s := newFakeService(t)
	out := a.succeed("run", remote, "--set", s.writer("openai", "openai", ""))
	priced := s.writer("openai", "openai", "price: {input: 1000, output: 1000}")
	_, err := a.do("", "run", remote, "--out", out, "--set", priced, "--set", "thresholds=[dollars <= 0.01]")
	check.Fails(t, err, "exit status 3", "while a service had no price")
	_, err = a.do("", "run", remote, "--out", out, "--set", priced, "--set", "budget.dollars=100")
	check.Fails(t, err, "exit status 2", "were made with no price")

	out = a.succeed("run", remote, "--cache=off", "--set", s.writer("openai", "openai", "price: {input: 0.001, output: 0.001}"))
	_, err = a.do("", "run", remote, "--out", out, "--set", priced, "--set", "thresholds=[dollars <= 0.01]")
	check.Fails(t, err, "exit status 3", "no price or another one")
}
