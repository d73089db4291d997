package e2e

// These tests check that API keys and the user's own rows stay out of what langkern prints and saves.

import (
	"io/fs"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/check"
)

func TestAKeyGoesToItsServiceAndNowhereElse(t *testing.T) {
	t.Parallel()
	// Every fifth call fails, with an error that repeats the key.
	service := newFakeService(t)
	var calls atomic.Int64
	service.intercept = func(w http.ResponseWriter, r *http.Request, _ []byte) bool {
		if calls.Add(1)%5 != 0 {
			return false
		}
		http.Error(w, "cannot serve "+r.Header.Get("Authorization"), http.StatusInternalServerError)
		return true
	}

	// With the act "tell", the probe prints its whole environment, and the key of its own that it is given.
	// The two keys end alike, so that one search finds either.
	secret := strings.TrimPrefix(plantedKey, "sk-")
	user := newAccount(t)
	user.env = append(user.env, "ITS_KEY=another-"+secret)
	writer := service.asWriter("openai", "openai")
	sets := []string{
		writer,
		service.asEmbedder("openai", "openai"),
		"kernel={plugin: probe, act: tell, api_key_env: ITS_KEY}",
	}
	log := readFile(t, user.runRemote(sets...).dir, store.LogFile)
	wantContains(t, "the log", log, "cannot serve Bearer [secret]", "ITS_KEY:[secret]", "LANGKERN_CORE_SOCKET=")
	wantLacks(t, "the log", log, "MY_KEY")

	_, err := user.tryRemote(append(sets, "seed=2", "models.writer.limits.retries=0")...)
	check.Fails(t, err, "[secret]")

	user.must("cache", "export", filepath.Join(user.home, "export"))
	wantNoFileContains(t, user.home, secret)

	// The key in the vendor's own variable is not sent to another address, so the fake service gets none.
	user.env = append(user.env, "OPENAI_API_KEY="+plantedKey)
	_, err = user.tryRemote(writer, "models.writer.api_key_env=null", "--cache=off")
	check.Fails(t, err, "the key was refused")
}

func wantNoFileContains(t *testing.T, dir, secret string) {
	t.Helper()
	check.OK(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if strings.Contains(readFile(t, path), secret) {
			t.Errorf("got %q in %s, want it in no file", secret, path)
		}
		return nil
	}))
}

func TestAKeyInAnAddressIsRefusedAndAHarmlessQueryIsSent(t *testing.T) {
	t.Parallel()
	service := newFakeService(t)
	service.intercept = func(_ http.ResponseWriter, r *http.Request, _ []byte) bool {
		check.Equal(t, "the query", r.URL.RawQuery, "api-version=1")
		return false
	}
	user := newAccount(t)

	const key = "written-in-the-spec"
	keyInAddress := service.asWriter("openai", "openai?api-key="+key)
	_, err := user.tryRemote(keyInAddress)
	check.Fails(t, err, "exit status 2", "models.writer.base_url: holds a key", "api_key_env")
	if err != nil {
		wantLacks(t, "the output of run", err.Error(), key)
	}
	output, _ := user.try("validate", remoteSpec, "--set", keyInAddress)
	wantLacks(t, "the output of validate", output, key)
	written := check.Must(filepath.Glob(filepath.Join(user.home, "out?*", "*.*")))(t)
	if len(written) > 0 {
		t.Errorf("got the files %s, want no results written", written)
	}

	user.runRemote(service.asWriter("openai", "openai?api-version=1"))
}

func TestPairsBegunFromTheUsersRowsArePrivate(t *testing.T) {
	t.Parallel()
	// The last row is also half of an evaluation pair.
	rows := check.File(t, t.TempDir(), "rows.txt", "Pemberton one\nPemberton two\nThe parcel is late\n")
	for _, tc := range []struct {
		kernel string
		// privateState is set if the kernel's state has the user's texts, as the landmarks of nystrom do.
		privateState bool
	}{
		{kernel: "rbf"},
		{kernel: "nystrom", privateState: true},
	} {
		t.Run(tc.kernel, func(t *testing.T) {
			run := runSpec(t, pairsSpec, "seeds.first={from: {file: "+rows+"}}", "kernel.plugin="+tc.kernel)
			check.Equal(t, "the first texts that were held out", run.SharedTexts, 1)
			wantModelMatchesRun(t, run, 1e-9)

			// This copy of model.json has no model.private.json beside it.
			alone := run.editedModel(t, func(model object) {
				wantLacks(t, "model.json", toJSON(t, model), "Pemberton")
				_, hasState := model["kernel"].(object)["state"]
				check.Equal(t, "whether model.json has the kernel's state", hasState, !tc.privateState)
			})
			classifier, err := classify.Open(t.Context(), alone, classifyOptions())
			if tc.privateState {
				check.Fails(t, err, "model.private.json")
				return
			}
			check.OK(t, err)
			classifier.Close()
		})
	}
}

// This also covers langkern serve, which opens its model as a Go program does.
func TestExplanationsShowNoPrivateRowUnlessAsked(t *testing.T) {
	t.Parallel()
	pool := check.File(t, t.TempDir(), "pool.txt", "Pemberton was charged\nThe Pemberton parcel\n")
	run := runSpec(t, offlineSpec, "proposer={plugin: pool, file: "+pool+"}", "chain.accept=all")
	explain := func(showPrivate bool) string {
		model := run.model(t)
		model.ShowPrivate = showPrivate
		classifier := check.Must(model.Open(t.Context(), classifyOptions()))(t)
		defer classifier.Close()
		inputs := []classify.Input{{Text: "a parcel was charged", Explain: 100}}
		return toJSON(t, check.Must(classifier.Predict(t.Context(), inputs))(t))
	}

	hidden := explain(false)
	wantContains(t, "the explanation by default", hidden, "(private row")
	wantLacks(t, "the explanation by default", hidden, "Pemberton")

	shown := explain(true)
	wantContains(t, "the explanation with ShowPrivate", shown, "Pemberton")
	wantLacks(t, "the explanation with ShowPrivate", shown, "(private row")
}
