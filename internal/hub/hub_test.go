package hub

import (
	"context"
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

// fakeHub has the repository org/model. It serves the small file config.json itself. For the large file weights, it
// redirects to a second server, the store.
type fakeHub struct {
	env map[string]string
	// store is the second server's handler, which a test may replace.
	store    http.HandlerFunc
	storeURL string
	// override, if it is set, sees each request to the hub first, and reports whether it has answered it.
	override func(http.ResponseWriter, *http.Request) bool
	// waits has each wait that a client would have made.
	waits []time.Duration

	mu sync.Mutex
	// requests has a line for each request: the server, and then its Range and Authorization headers if it had those.
	requests []string
}

func serveWeights(w http.ResponseWriter, r *http.Request) {
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(weights))
}

func newFakeHub(t *testing.T) *fakeHub {
	h := &fakeHub{store: serveWeights}
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.record("store", r)
		h.store(w, r)
	}))
	t.Cleanup(store.Close)
	h.storeURL = store.URL

	hub := httptest.NewServer(h)
	t.Cleanup(hub.Close)
	h.env = map[string]string{"HF_ENDPOINT": hub.URL, "HF_HOME": t.TempDir(), "HF_TOKEN": "secret"}
	return h
}

func (h *fakeHub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.record("hub", r)
	if h.override != nil && h.override(w, r) {
		return
	}
	w.Header().Set("X-Repo-Commit", commit)
	switch {
	case strings.HasPrefix(r.URL.Path, "/api/models/org/model/revision/"):
		const listing = `{"sha": %q, "siblings": [{"rfilename": "config.json"}, {"rfilename": "weights"}]}`
		_, _ = fmt.Fprintf(w, listing, commit)
	case !strings.HasPrefix(r.URL.Path, "/org/model/resolve/"):
		w.WriteHeader(http.StatusUnauthorized)
	case path.Base(r.URL.Path) == "config.json":
		w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha1.Sum([]byte("blob 2\x00{}"))))
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader("{}"))
	case path.Base(r.URL.Path) == "weights":
		w.Header().Set("X-Linked-Etag", fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(weights))))
		w.Header().Set("X-Linked-Size", fmt.Sprint(len(weights)))
		http.Redirect(w, r, h.storeURL, http.StatusFound)
	default:
		w.Header().Set("X-Error-Code", "EntryNotFound")
		http.NotFound(w, r)
	}
}

func (h *fakeHub) record(server string, r *http.Request) {
	line := server
	for _, name := range []string{"Range", "Authorization"} {
		if value := r.Header.Get(name); value != "" {
			line += " " + value
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.requests = append(h.requests, line)
}

// client returns a new client, as a new process would have. It records its waits in place of making them.
func (h *fakeHub) client() *Client {
	client := New(func(name string) string { return h.env[name] })
	client.sleep = func(_ context.Context, wait time.Duration) { h.waits = append(h.waits, wait) }
	return client
}

// answer makes the hub give a status and headers to each request whose path ends with one of the suffixes.
func (h *fakeHub) answer(status int, headers map[string]string, suffixes ...string) {
	h.override = func(w http.ResponseWriter, r *http.Request) bool {
		if !slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(r.URL.Path, suffix) }) {
			return false
		}
		for name, value := range headers {
			w.Header().Set(name, value)
		}
		w.WriteHeader(status)
		return true
	}
}

// cache writes a file into the cache's folder for org/model.
func (h *fakeHub) cache(t *testing.T, name, content string) string {
	return check.File(t, filepath.Join(h.env["HF_HOME"], "hub", "models--org--model"), name, content)
}

// get asks for a file with a new client.
func (h *fakeHub) get(t *testing.T, repo, name string, progress Progress) (string, error) {
	return h.client().Model(repo, "main", progress).File(t.Context(), name)
}

func (h *fakeHub) wantRequest(t *testing.T, want string) {
	t.Helper()
	if !slices.Contains(h.requests, want) {
		t.Errorf("got the requests %q, want %q among them", h.requests, want)
	}
}

func (h *fakeHub) wantNoRequests(t *testing.T) {
	t.Helper()
	if len(h.requests) > 0 {
		t.Errorf("got the requests %q, want none", h.requests)
	}
}

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("got the error %v, want %v", got, want)
	}
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	if got := string(check.Must(os.ReadFile(path))(t)); got != want {
		t.Errorf("%s has %d bytes that begin %.50q, want %d that begin %.50q", path, len(got), got, len(want), want)
	}
}

func TestFilesLandWhereHuggingFacesToolsLookAndAreFetchedOnce(t *testing.T) {
	h := newFakeHub(t)
	root := filepath.Join(h.env["HF_HOME"], "hub", "models--org--model")
	files := map[string]string{"config.json": "{}", "weights": weights}
	bytesReported := map[string]int64{}
	getAll := func() {
		for name, content := range files {
			got, err := h.get(t, "org/model", name, func(file string, done, _ int64) { bytesReported[file] = done })
			check.OK(t, err)
			if want := filepath.Join(root, "snapshots", commit, name); got != want {
				t.Errorf("got the path %s, want %s", got, want)
			}
			wantContent(t, got, content)
		}
		_, err := h.get(t, "org/model", "absent", nil)
		wantError(t, err, fs.ErrNotExist)
	}

	getAll()
	for name, content := range files {
		if got := bytesReported[name]; got != int64(len(content)) {
			t.Errorf("the progress of %s reached %d, want %d", name, got, len(content))
		}
	}
	// The token goes to the hub, and not to the store.
	h.wantRequest(t, "hub Bearer secret")
	h.wantRequest(t, "store")

	h.requests = nil
	getAll()
	h.wantNoRequests(t)
	wantContent(t, filepath.Join(root, "refs", "main"), commit)
}

func TestABrokenDownloadResumesInTheNextProcess(t *testing.T) {
	h := newFakeHub(t)
	// This store breaks off part of the way, and then refuses to resume.
	h.store = func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Range") != "" {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		w.Header().Set("Content-Length", fmt.Sprint(len(weights)))
		_, _ = w.Write([]byte(weights[:30001]))
	}
	_, err := h.get(t, "org/model", "weights", nil)
	wantError(t, err, ErrUnreachable)

	h.store = serveWeights
	h.requests = nil
	got := check.Must(h.get(t, "org/model", "weights", nil))(t)
	wantContent(t, got, weights)
	h.wantRequest(t, "store bytes=30001-")
}

func TestADamagedDownloadIsRefusedAndDeleted(t *testing.T) {
	h := newFakeHub(t)
	h.store = func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("X" + weights[1:])) }
	_, err := h.get(t, "org/model", "weights", nil)
	check.Fails(t, err, "checksum")

	h.store = serveWeights
	check.Must(h.get(t, "org/model", "weights", nil))(t)
}

func TestAPrivateRepositoryIsRefused(t *testing.T) {
	_, err := newFakeHub(t).get(t, "org/private", "config.json", nil)
	wantError(t, err, ErrRefused)
}

func TestOfflineModeMakesNoRequest(t *testing.T) {
	h := newFakeHub(t)
	h.env["HF_HUB_OFFLINE"] = "1"
	_, err := h.get(t, "org/model", "config.json", nil)
	wantError(t, err, ErrUnreachable)
	h.wantNoRequests(t)
}

func TestANameCannotLeaveTheCache(t *testing.T) {
	_, err := newFakeHub(t).get(t, "org/model", "../../escape", nil)
	check.Fails(t, err, "not a name")
}
