package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/langkern/langkern/internal/check"
)

func TestTheEditorsSchemaTakesOurSpecsAndMarksMistakes(t *testing.T) {
	t.Parallel()
	printed := check.Must(langkern(t, "schema").Output())(t)
	schema := check.Must(jsonschema.NewCompiler().Compile(check.File(t, t.TempDir(), "schema.json", string(printed))))(t)
	validate := func(text string) error {
		var value any
		check.OK(t, yaml.Unmarshal([]byte(text), &value))
		return schema.Validate(value)
	}
	specs := 0
	for _, dir := range []string{"../../configs", "../../experiments", "testdata"} {
		check.OK(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(path, ".yaml") {
				specs++
				if err := validate(string(check.Must(os.ReadFile(path))(t))); err != nil {
					t.Errorf("%s: %v", path, err)
				}
			}
			return err
		}))
	}
	if specs < 40 {
		t.Errorf("there were only %d specs", specs)
	}
	for text, said := range map[string]string{
		"chain: {acept: mh}": "acept", "chain: {accept: some}": "/chain/accept", "kernel: {plugin: rbf, gama: 1}": "gama",
		"sweep: {gird: {}}": "gird", "kernel: {plugin: sum, kernels: [{plugin: linear, degree: 2}]}": "degree", "budget: {dollars: -1}": "/budget/dollars",
	} {
		check.Fails(t, validate(text), said)
	}
}
