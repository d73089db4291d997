package local

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/plugin/plugintest"
	"github.com/langkern/langkern/internal/check"
)

func TestADefaultModelIsPinnedUnlessARevisionIsGiven(t *testing.T) {
	const pinned = "ffb93f3bd4047442299a41ebb6fa998a38507c52"
	latest := strings.Repeat("1", 40)
	hubCache := t.TempDir()
	for _, repo := range []string{"models--intfloat--e5-small-v2", "models--someone--else"} {
		check.File(t, hubCache, repo+"/refs/main", latest)
		for _, commit := range []string{pinned, latest} {
			check.OK(t, os.CopyFS(filepath.Join(hubCache, repo, "snapshots", commit), os.DirFS("testdata/tiny-bert")))
			for _, absent := range []string{
				"modules.json", "1_Pooling/config.json",
				"sentence_bert_config.json", "config_sentence_transformers.json",
			} {
				check.File(t, hubCache, filepath.Join(repo, ".no_exist", commit, absent), "")
			}
		}
	}
	env := plugin.Env{Vars: map[string]string{"HF_HUB_CACHE": hubCache, "HF_HUB_OFFLINE": "1"}}
	harness := plugintest.New(t, Components()...)
	for options, want := range map[string]string{
		`{}`:                        pinned,
		`{"revision": "main"}`:      latest,
		`{"model": "someone/else"}`: latest,
	} {
		got := check.Must(harness.Embedder("local", options, env).Load(t.Context(), nil))(t)
		if got.ID != want {
			t.Errorf("%s: loaded %s, want %s", options, got.ID, want)
		}
		if !strings.Contains(string(got.Pin), want) {
			t.Errorf("%s: pinned %s, want %s", options, got.Pin, want)
		}
	}
}
