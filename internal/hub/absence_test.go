package hub

import (
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

// wantDoubt checks that a request failed, and that a caller would not take the file for absent.
func wantDoubt(t *testing.T, err error) {
	t.Helper()
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got the error %v, want one that does not mean that the file is absent", err)
	}
}

// newHubInUse returns a hub whose config.json is already in the cache.
func newHubInUse(t *testing.T) *fakeHub {
	h := newFakeHub(t)
	check.Must(h.get(t, "org/model", "config.json", nil))(t)
	h.requests = nil
	return h
}

func TestA404ForAListedFileIsAnErrorThatIsNotStored(t *testing.T) {
	for name, headers := range map[string]map[string]string{
		"bare":           nil,
		"no commit":      {"X-Error-Code": "EntryNotFound"},
		"no code":        {"X-Repo-Commit": commit},
		"another commit": {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": strings.Repeat("f", 40)},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHubInUse(t)
			h.answer(http.StatusNotFound, headers, "/weights")
			_, err := h.get(t, "org/model", "weights", nil)
			wantDoubt(t, err)
			check.Fails(t, err, "404", "weights", "lists that file")

			h.override = nil
			check.Must(h.get(t, "org/model", "weights", nil))(t)
		})
	}
}

func TestABare404IsStoredIfTheListAgrees(t *testing.T) {
	h := newFakeHub(t)
	h.answer(http.StatusNotFound, nil, "/absent")
	_, err := h.get(t, "org/model", "absent", nil)
	wantError(t, err, fs.ErrNotExist)

	h.requests = nil
	_, err = h.get(t, "org/model", "absent", nil)
	wantError(t, err, fs.ErrNotExist)
	h.wantNoRequests(t)
}

func TestABare404WithNoListIsAnError(t *testing.T) {
	h := newHubInUse(t)
	h.answer(http.StatusNotFound, nil, "")
	_, err := h.get(t, "org/model", "absent", nil)
	wantDoubt(t, err)
	check.Fails(t, err, "no list of files")
}

func TestARepositoryThatAMirrorLacksIsRefused(t *testing.T) {
	h := newFakeHub(t)
	h.answer(http.StatusNotFound, nil, "")
	_, err := h.get(t, "org/model", "config.json", nil)
	wantError(t, err, ErrRefused)
}

func TestA404FromTheStoreDoesNotMeanAbsent(t *testing.T) {
	h := newFakeHub(t)
	h.store = http.NotFound
	_, err := h.get(t, "org/model", "weights", nil)
	wantDoubt(t, err)
}

func TestAMissingLocalFolderDoesNotMeanAbsent(t *testing.T) {
	h := newFakeHub(t)
	h.store = func(w http.ResponseWriter, r *http.Request) {
		_ = os.RemoveAll(filepath.Join(h.env["HF_HOME"], "hub"))
		serveWeights(w, r)
	}
	_, err := h.get(t, "org/model", "weights", nil)
	wantDoubt(t, err)
}

func TestAWrongEmptyMarkerIsRemoved(t *testing.T) {
	h := newHubInUse(t)
	marker := h.cache(t, ".no_exist/"+commit+"/weights", "")
	wantContent(t, check.Must(h.get(t, "org/model", "weights", nil))(t), weights)
	check.Equal(t, "whether the marker exists", exists(marker), false)
}

func TestAnEmptyMarkerGivesWayToTheList(t *testing.T) {
	h := newHubInUse(t)
	h.cache(t, ".no_exist/"+commit+"/weights", "")
	h.answer(http.StatusNotFound, nil, "/weights")
	_, err := h.get(t, "org/model", "weights", nil)
	wantDoubt(t, err)
}

func TestARightEmptyMarkerIsCheckedOnce(t *testing.T) {
	h := newHubInUse(t)
	h.cache(t, ".no_exist/"+commit+"/absent", "")
	for range 2 {
		_, err := h.get(t, "org/model", "absent", nil)
		wantError(t, err, fs.ErrNotExist)
	}
	check.Equal(t, "the number of requests", len(h.requests), 1)
}

func TestEmptyMarkersHoldWhileTheHubIsDown(t *testing.T) {
	h := newHubInUse(t)
	h.answer(http.StatusBadGateway, nil, "")
	repo := h.client().Model("org/model", "main", nil)
	for _, name := range []string{"a", "b"} {
		h.cache(t, ".no_exist/"+commit+"/"+name, "")
		_, err := repo.File(t.Context(), name)
		wantError(t, err, fs.ErrNotExist)
	}
	check.Equal(t, "the number of requests", len(h.requests), 1)
}

func TestOfflineAFileWithNoRecordNeedsOneRunOnline(t *testing.T) {
	h := newHubInUse(t)
	h.env["HF_HUB_OFFLINE"] = "1"
	_, err := h.get(t, "org/model", "1_Pooling/config.json", nil)
	wantDoubt(t, err)
	check.Fails(t, err, "1_Pooling/config.json", "once online")
}

func TestOfflineTheListThatHuggingFacesToolsCachedDecides(t *testing.T) {
	h := newHubInUse(t)
	h.env["HF_HUB_OFFLINE"] = "1"
	h.cache(t, "trees/"+commit+".json", `{"format_version": 1, "files": {"weights": {"size": 1, "blob_id": "a"}}}`)
	h.cache(t, ".no_exist/"+commit+"/weights", "")

	_, err := h.get(t, "org/model", "absent", nil)
	wantError(t, err, fs.ErrNotExist)
	_, err = h.get(t, "org/model", "weights", nil)
	wantDoubt(t, err)
}
