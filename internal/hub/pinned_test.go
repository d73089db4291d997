package hub

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

func TestEveryModelThatAShippedSpecNamesIsPinned(t *testing.T) {
	modelPattern := regexp.MustCompile(`model: ([\w.-]+/[\w.-]+)`)
	found := 0
	for _, dir := range []string{"../../configs", "../../experiments"} {
		check.OK(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || filepath.Ext(path) != ".yaml" {
				return err
			}
			spec := check.Must(os.ReadFile(path))(t)
			for _, match := range modelPattern.FindAllStringSubmatch(string(spec), -1) {
				found++
				if !commitPattern.MatchString(DefaultRevision(match[1])) {
					t.Errorf("%s names %s, which has no pinned commit", path, match[1])
				}
			}
			return nil
		}))
	}
	if found == 0 {
		t.Error("no spec names a model")
	}
}

func TestThePythonPluginPinsTheSameCommits(t *testing.T) {
	source := string(check.Must(os.ReadFile("../../plugins/python/src/langkern/transformers_plugin/pinned.py"))(t))
	for model, commit := range pinnedCommits {
		if !strings.Contains(source, `"`+model+`": "`+commit+`"`) {
			t.Errorf("the Python plugin does not pin %s to %s", model, commit)
		}
	}
}
