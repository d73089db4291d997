package hub

import (
	"io/fs"
	"net/http"
	"os"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

// cacheOfE5 returns a repository at e5-small-v2's pinned commit, of which the cache has the given files.
func cacheOfE5(t *testing.T, h *fakeHub, names ...string) *Repo {
	pinned := DefaultRevision("intfloat/e5-small-v2")
	for _, name := range names {
		h.cache(t, "snapshots/"+pinned+"/"+name, "{}")
	}
	return h.client().Model("org/model", pinned, nil)
}

// earlierFiles are the files of an embedder that release 2ea3250 downloaded.
var earlierFiles = []string{
	"config.json", "1_Pooling/config.json", "sentence_bert_config.json", "tokenizer.json", "model.safetensors",
}

func TestAnEarlierReleasesCacheWorksWithoutTheHub(t *testing.T) {
	for offline, wantRequests := range map[string]int{"1": 0, "0": 1} {
		h := newFakeHub(t)
		h.env["HF_HUB_OFFLINE"] = offline
		h.answer(http.StatusBadGateway, nil, "")
		repo := cacheOfE5(t, h, earlierFiles...)

		for _, name := range []string{"modules.json", "tokenizer_config.json", "config_sentence_transformers.json"} {
			_, err := repo.File(t.Context(), name)
			wantError(t, err, fs.ErrNotExist)
		}
		check.Equal(t, "the number of requests", len(h.requests), wantRequests)
	}
}

func TestNothingIsTakenForAbsentWhileAnEssentialFileIsLacking(t *testing.T) {
	h := newFakeHub(t)
	h.env["HF_HUB_OFFLINE"] = "1"
	repo := cacheOfE5(t, h, "config.json", "tokenizer.json", "model.safetensors")
	for _, name := range []string{"1_Pooling/config.json", "modules.json", "tokenizer_config.json"} {
		_, err := repo.File(t.Context(), name)
		wantDoubt(t, err)
	}
}

func TestTheKnownFilesAreThoseOnTheHub(t *testing.T) {
	if os.Getenv("LANGKERN_TEST_MODELS") != "all" {
		t.Skip("set LANGKERN_TEST_MODELS=all to ask the hub")
	}
	optional := []string{
		"added_tokens.json", "chat_template.jinja", "config_sentence_transformers.json", "generation_config.json",
		"modules.json", "sentence_bert_config.json", "special_tokens_map.json", "1_Pooling/config.json",
	}
	for model, pinned := range pinnedCommits {
		files, ok := knownCommits[pinned]
		if !ok {
			continue
		}
		repo := New(os.Getenv).Model(model, pinned, nil)
		check.OK(t, repo.fetchList(t.Context(), ""))
		onHub := knownFiles{essential: repo.listed}
		for _, names := range [][]string{optional, files.essential, files.redundant} {
			for _, name := range names {
				check.Equal(t, "whether "+model+" has "+name, files.has(name), onHub.has(name))
			}
		}
	}
}
