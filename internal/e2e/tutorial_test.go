package e2e

import (
	"encoding/csv"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

func blocks(t *testing.T, page, language string) (out []string) {
	for _, m := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(string(check.Must(os.ReadFile("../../docs/"+page))(t)), -1) {
		out = append(out, m[1])
	}
	return out
}

// The server gets a free port in place of the tutorial's. All else is run as it stands.
func TestTheTutorialsCommandsWork(t *testing.T) {
	if os.Getenv("LANGKERN_TEST_MODELS") == "" {
		t.Skip("needs the default models; set LANGKERN_TEST_MODELS=default")
	}
	dir, address, output := t.TempDir(), "", ""
	check.File(t, dir, "tickets.csv", string(check.Must(os.ReadFile("../../docs/tickets.csv"))(t)))
	for _, script := range blocks(t, "tutorial.md", "sh") {
		cmd := exec.CommandContext(t.Context(), "sh", "-ec", strings.ReplaceAll(script, "localhost:8080/", address))
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "PATH="+bin+":"+os.Getenv("PATH"), "LANGKERN_CACHE="+filepath.Join(dir, "cache"))
		if strings.HasPrefix(script, "langkern serve") {
			cmd.Args[2] = "exec " + strings.TrimSpace(script) + " --listen 0"
			address = serving(t, cmd)
			continue
		}
		printed, err := cmd.CombinedOutput()
		if output = string(printed); err != nil {
			t.Fatalf("%s: %v\n%s", script, err, output)
		}
		t.Logf("%s\n%s", script, output)
	}
	if !strings.Contains(output, `"label":"billing"`) {
		t.Errorf("the server said %s", output)
	}
	// The tickets take the labels in turn.
	labels, right := []string{"billing", "delivery", "returns", "account", "product_question"}, 0
	rows := check.Must(csv.NewReader(strings.NewReader(string(check.Must(os.ReadFile(filepath.Join(dir, "sorted.csv")))(t)))).ReadAll())(t)[1:]
	for i, row := range rows {
		if row[3] == labels[i%len(labels)] {
			right++
		}
	}
	if t.Logf("%d of %d tickets are right", right, len(rows)); len(rows) != 25 || right < 17 {
		t.Error("that is too few")
	}
}

// buildGuide builds a program from the docs as a module of its own.
func buildGuide(t *testing.T, program string) string {
	t.Helper()
	dir, root := t.TempDir(), check.Must(filepath.Abs("../.."))(t)
	// Taking our own requirements keeps the build off the network.
	requirements := strings.Replace(string(check.Must(os.ReadFile("../../go.mod"))(t)), "github.com/langkern/langkern", "example.com/guide", 1)
	check.File(t, dir, "go.mod", fmt.Sprintf("%s\nrequire github.com/langkern/langkern v0.0.0\nreplace github.com/langkern/langkern => %q\n", requirements, root))
	check.File(t, dir, "go.sum", string(check.Must(os.ReadFile("../../go.sum"))(t)))
	check.File(t, dir, "main.go", program)
	build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", "guide")
	build.Dir, build.Stderr = dir, t.Output()
	check.OK(t, build.Run())
	return filepath.Join(dir, "guide")
}

func TestTheGuidesGoProgramClassifies(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), buildGuide(t, blocks(t, "classifiers.md", "go")[0]), run(t, offline).dir)
	cmd.Env = []string{"PATH=" + bin}
	if output, err := cmd.CombinedOutput(); err != nil || !strings.HasPrefix(string(output), "billing 0.") {
		t.Errorf("%v: %s", err, output)
	}
}
