package e2e

import (
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/langkern/langkern/internal/check"
)

// langkern schema prints a JSON Schema for editors, which has the options of every plugin.
func TestTheEditorsSchemaTakesOurSpecsAndMarksMistakes(t *testing.T) {
	t.Parallel()
	printed := check.Must(langkern(t, "schema").Output())(t)
	schemaFile := check.File(t, t.TempDir(), "schema.json", string(printed))
	schema := check.Must(jsonschema.NewCompiler().Compile(schemaFile))(t)
	validate := func(t *testing.T, spec string) error {
		var value any
		check.OK(t, yaml.Unmarshal([]byte(spec), &value))
		return schema.Validate(value)
	}

	specs := yamlFilesUnder(t, repoRoot+"/configs", repoRoot+"/experiments", "testdata")
	wantAtLeast(t, "the specs that were found", len(specs), 40)
	for _, path := range specs {
		if err := validate(t, readFile(t, path)); err != nil {
			t.Errorf("%s: got %v, want it valid", path, err)
		}
	}

	for _, tc := range []struct{ name, spec, want string }{
		{"an unknown key", "chain: {acept: mh}", "acept"},
		{"an unknown value", "chain: {accept: some}", "/chain/accept"},
		{"an unknown option of a plugin", "kernel: {plugin: rbf, gama: 1}", "gama"},
		{"an unknown key of a sweep", "sweep: {gird: {}}", "gird"},
		{"an option of another kernel", "kernel: {plugin: sum, kernels: [{plugin: linear, degree: 2}]}", "degree"},
		{"a number out of range", "budget: {dollars: -1}", "/budget/dollars"},
	} {
		t.Run(tc.name, func(t *testing.T) { check.Fails(t, validate(t, tc.spec), tc.want) })
	}
}

func yamlFilesUnder(t *testing.T, dirs ...string) []string {
	t.Helper()
	var paths []string
	for _, dir := range dirs {
		check.OK(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(path, ".yaml") {
				paths = append(paths, path)
			}
			return err
		}))
	}
	return paths
}
