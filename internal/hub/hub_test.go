package hub

import (
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/langkern/langkern/internal/check"
)

const commit = "0123456789abcdef0123456789abcdef01234567"

var weights = strings.Repeat("0123456789", 10000)

// fakeHub serves a small file itself, and redirects to a store for a large one.
type fakeHub struct {
	env map[string]string
	// store answers for the large file.
	store func(w http.ResponseWriter, r *http.Request)

	mu       sync.Mutex
	requests []string
}

func serveWeights(w http.ResponseWriter, r *http.Request) {
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(weights))
}

func newFakeHub(t *testing.T) *fakeHub {
	h := &fakeHub{store: serveWeights}
	record := func(who string, r *http.Request) {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.requests = append(h.requests, strings.Join(strings.Fields(fmt.Sprint(who, " ", r.Header.Get("Range"), " ", r.Header.Get("Authorization"))), " "))
	}
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		record("store", r)
		h.store(w, r)
	}))
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		record("hub", r)
		w.Header().Set("X-Repo-Commit", commit)
		switch {
		case !strings.HasPrefix(r.URL.Path, "/org/model/resolve/"):
			w.WriteHeader(http.StatusUnauthorized)
		case path.Base(r.URL.Path) == "config.json":
			w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha1.Sum([]byte("blob 2\x00{}"))))
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader("{}"))
		case path.Base(r.URL.Path) == "weights":
			w.Header().Set("X-Linked-Etag", fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(weights))))
			w.Header().Set("X-Linked-Size", fmt.Sprint(len(weights)))
			http.Redirect(w, r, store.URL, http.StatusFound)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(store.Close)
	t.Cleanup(hub.Close)
	h.env = map[string]string{"HF_ENDPOINT": hub.URL, "HF_HOME": t.TempDir(), "HF_TOKEN": "secret"}
	return h
}

func (h *fakeHub) get(t *testing.T, repo, name string, progress Progress) (string, error) {
	client := New(func(name string) string { return h.env[name] })
	client.retryPause = 0
	return client.Model(repo, "main", progress).File(t.Context(), name)
}

func TestFilesLandWhereHuggingFacesToolsLookAndAreFetchedOnce(t *testing.T) {
	h := newFakeHub(t)
	root := filepath.Join(h.env["HF_HOME"], "hub", "models--org--model")
	for round := range 2 {
		for name, want := range map[string]string{"config.json": "{}", "weights": weights} {
			var reached int64
			got := check.Must(h.get(t, "org/model", name, func(_ string, done, _ int64) { reached = done }))(t)
			if got != filepath.Join(root, "snapshots", commit, name) || string(check.Must(os.ReadFile(got))(t)) != want || (round == 0 && reached != int64(len(want))) {
				t.Errorf("%s is at %s, and progress reached %d", name, got, reached)
			}
		}
		if _, err := h.get(t, "org/model", "absent", nil); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("got %v for an absent file", err)
		}
		if round == 1 && len(h.requests) > 0 {
			t.Errorf("asked again: %v", h.requests)
		}
		if round == 0 && (!slices.Contains(h.requests, "hub Bearer secret") || !slices.Contains(h.requests, "store")) {
			t.Errorf("the token should go to the hub alone: %v", h.requests)
		}
		h.requests = nil
	}
	if ref := check.Must(os.ReadFile(filepath.Join(root, "refs", "main")))(t); string(ref) != commit {
		t.Errorf("refs/main is %s", ref)
	}
}

func TestABrokenDownloadResumesInTheNextProcess(t *testing.T) {
	h := newFakeHub(t)
	h.store = func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Range") != "" {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		w.Header().Set("Content-Length", fmt.Sprint(len(weights)))
		_, _ = w.Write([]byte(weights[:30001]))
	}
	if _, err := h.get(t, "org/model", "weights", nil); !errors.Is(err, ErrUnreachable) {
		t.Fatalf("got %v", err)
	}
	h.store, h.requests = serveWeights, nil
	got := check.Must(h.get(t, "org/model", "weights", nil))(t)
	if string(check.Must(os.ReadFile(got))(t)) != weights || !slices.Contains(h.requests, "store bytes=30001-") {
		t.Errorf("requests: %v", h.requests)
	}
}

func TestADamagedDownloadIsRefusedAndForgotten(t *testing.T) {
	h := newFakeHub(t)
	h.store = func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("X" + weights[1:])) }
	_, err := h.get(t, "org/model", "weights", nil)
	check.Fails(t, err, "checksum")
	h.store = serveWeights
	check.Must(h.get(t, "org/model", "weights", nil))(t)
}

func TestRefusalsAreToldFromOutages(t *testing.T) {
	h := newFakeHub(t)
	if _, err := h.get(t, "org/private", "config.json", nil); !errors.Is(err, ErrRefused) {
		t.Errorf("got %v", err)
	}
	h.requests, h.env["HF_HUB_OFFLINE"] = nil, "1"
	if _, err := h.get(t, "org/model", "config.json", nil); !errors.Is(err, ErrUnreachable) || len(h.requests) > 0 {
		t.Errorf("offline: got %v after %v", err, h.requests)
	}
	_, err := h.get(t, "org/model", "../../escape", nil)
	check.Fails(t, err, "not a name")
}
