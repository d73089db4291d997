package local

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/plugin/plugintest"
	"github.com/langkern/langkern/internal/check"
)

// revisionOfCopy loads a copy of the tiny encoder, with one file's content changed and every time fixed.
func revisionOfCopy(t *testing.T, name string, change func([]byte) []byte) plugin.Revision {
	dir := t.TempDir()
	check.OK(t, os.CopyFS(dir, os.DirFS("testdata/tiny-bert")))
	content, _ := os.ReadFile(filepath.Join(dir, name))
	check.File(t, dir, name, string(change(content)))
	for _, entry := range check.Must(os.ReadDir(dir))(t) {
		check.OK(t, os.Chtimes(filepath.Join(dir, entry.Name()), time.Unix(1, 0), time.Unix(1, 0)))
	}
	options := `{"model": "` + filepath.ToSlash(dir) + `"}`
	embedder := plugintest.New(t, Components()...).Embedder("local", options, plugin.Env{})
	return check.Must(embedder.Load(t.Context(), nil))(t)
}

func TestAFoldersFingerprintCoversTheContentOfEveryFileThatIsRead(t *testing.T) {
	addSpace := func(content []byte) []byte { return append(content, ' ') }
	emptyObject := func([]byte) []byte { return []byte("{}") }
	original := revisionOfCopy(t, "README.md", addSpace)
	if other := revisionOfCopy(t, "README.md", emptyObject); other.Fingerprint != original.Fingerprint {
		t.Errorf("a copy with another README has %s, want %s", other.Fingerprint, original.Fingerprint)
	}
	for name, change := range map[string]func([]byte) []byte{
		"config.json":               addSpace,
		"tokenizer.json":            addSpace,
		"1_Pooling/config.json":     emptyObject,
		"sentence_bert_config.json": emptyObject,
		"model.safetensors": func(content []byte) []byte {
			content[len(content)-2] ^= 1 // the size stays the same
			return content
		},
	} {
		if revisionOfCopy(t, name, change).Fingerprint == original.Fingerprint {
			t.Errorf("changing %s leaves the fingerprint as it is", name)
		}
	}
}
