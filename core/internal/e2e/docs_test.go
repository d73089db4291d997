package e2e

// These tests run the commands and programs that the docs show.

import (
	"encoding/csv"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

// codeBlocks returns the fenced blocks of one language in a page of the docs.
func codeBlocks(t *testing.T, page, language string) []string {
	t.Helper()
	fenced := regexp.MustCompile("(?s)```" + language + "\n(.*?)```")
	var blocks []string
	for _, match := range fenced.FindAllStringSubmatch(readFile(t, repoRoot, "docs", page), -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// The servers get free ports in place of the tutorial's. Every other command is run as it is written.
func TestTheTutorialsCommandsWork(t *testing.T) {
	if os.Getenv("LANGKERN_TEST_MODELS") == "" {
		t.Skip("needs the default models; set LANGKERN_TEST_MODELS=default")
	}
	dir := t.TempDir()
	for _, name := range []string{"tickets.csv", "checked.csv"} {
		check.File(t, dir, name, readFile(t, repoRoot, "docs", name))
	}
	env := append(os.Environ(), "PATH="+binDir+":"+os.Getenv("PATH"), "LANGKERN_CACHE="+filepath.Join(dir, "cache"))
	shell := func(script string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
		cmd.Dir = dir
		cmd.Env = env
		return cmd
	}

	var serverURL, lastOutput string
	for _, script := range codeBlocks(t, "tutorial.md", "sh") {
		isReview := strings.HasPrefix(script, "langkern review") && !strings.Contains(script, "--out")
		if isReview || strings.HasPrefix(script, "langkern serve") {
			serverURL = startServer(t, shell("exec "+strings.TrimSpace(script)+" --listen 0"))
			if isReview {
				reviewTickets(t, serverURL)
			}
			continue
		}
		output, err := shell(strings.ReplaceAll(script, "localhost:8080/", serverURL)).CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", script, err, output)
		}
		t.Logf("%s\n%s", script, output)
		lastOutput = string(output)
	}
	wantContains(t, "the server's reply", lastOutput, `"label":"billing"`)
	wantTicketsSorted(t, readFile(t, dir, "sorted.csv"))
}

// ticketLabels are those that the tutorial's tickets take in turn.
var ticketLabels = []string{"billing", "delivery", "returns", "account", "product_question"}

// reviewTickets answers about 15 tickets on the review page, as the tutorial's reader would.
func reviewTickets(t *testing.T, url string) {
	t.Helper()
	const textColumn = 2
	tickets := check.Must(csv.NewReader(strings.NewReader(readFile(t, repoRoot, "docs/tickets.csv"))).ReadAll())(t)[1:]
	page := openPage(t, url)
	page.awaitCount(0, 0)
	for answered := range 15 {
		shown := page.shownText()
		i := slices.IndexFunc(tickets, func(ticket []string) bool { return ticket[textColumn] == shown })
		page.press(fmt.Sprint(i%len(ticketLabels)+1), answered+1, 0)
	}
}

// wantTicketsSorted expects most of the tutorial's tickets to have the right label.
func wantTicketsSorted(t *testing.T, sortedCSV string) {
	t.Helper()
	const labelColumn = 3

	tickets := check.Must(csv.NewReader(strings.NewReader(sortedCSV)).ReadAll())(t)[1:]
	right := 0
	for i, ticket := range tickets {
		if ticket[labelColumn] == ticketLabels[i%len(ticketLabels)] {
			right++
		}
	}
	t.Logf("%d of %d tickets are right", right, len(tickets))
	check.Equal(t, "the tickets", len(tickets), 25)
	wantAtLeast(t, "the tickets with the right label", right, 17)
}

// buildAsModule builds a Go program in a module of its own, as a user would, and returns the executable's path.
func buildAsModule(t *testing.T, program string) string {
	t.Helper()
	const ourModule = "github.com/langkern/langkern"
	root := check.Must(filepath.Abs(repoRoot))(t)

	// With our own requirements, the build needs no network.
	goMod := strings.Replace(readFile(t, root, "go.mod"), ourModule, "example.com/guide", 1)
	goMod += fmt.Sprintf("\nrequire %s v0.0.0\nreplace %s => %q\n", ourModule, ourModule, root)
	dir := t.TempDir()
	check.File(t, dir, "go.mod", goMod)
	check.File(t, dir, "go.sum", readFile(t, root, "go.sum"))
	check.File(t, dir, "main.go", program)

	build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-ldflags=-s", "-o", "guide")
	build.Dir = dir
	build.Stderr = t.Output()
	check.OK(t, build.Run())
	return filepath.Join(dir, "guide")
}

func TestTheGuidesGoProgramClassifies(t *testing.T) {
	t.Parallel()
	program := buildAsModule(t, codeBlocks(t, "classifiers.md", "go")[0])
	cmd := exec.CommandContext(t.Context(), program, sharedRun(t, offlineSpec).dir)
	cmd.Env = []string{"PATH=" + binDir}
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	if want := "billing 0."; !strings.HasPrefix(string(output), want) {
		t.Errorf("got the output %q, want it to start with %q", output, want)
	}
}

// examplePlugin returns the first program of a language in the guide to plugins, and expects it to be short.
func examplePlugin(t *testing.T, language string) string {
	t.Helper()
	program := codeBlocks(t, "plugins.md", language)[0]
	wantBelow(t, "the lines of the example", strings.Count(program, "\n"), 40)
	return program
}

// wantExampleKernelWorks checks the guide's kernel, (a·b)³, and compares it with the built-in one that it equals.
func wantExampleKernelWorks(t *testing.T, command string) {
	t.Helper()
	output := newAccount(t).must("plugins", "check", "power", "--set=command="+command)
	if got := strings.Count(output, "ok  "); got != 3 {
		t.Errorf("got %d checks that pass, want 3:\n%s", got, output)
	}

	example := runSpec(t, offlineSpec, "kernel={plugin: power, power: 3, command: "+command+"}")
	builtIn := runSpec(t, offlineSpec, "kernel={plugin: polynomial, offset: 0}")
	check.Near(t, "the first objective", example.trace(t)[0].Objective, builtIn.trace(t)[0].Objective, 1e-6)
}

func TestTheGuidesGoPluginBuildsAsAModuleOfItsOwn(t *testing.T) {
	t.Parallel()
	wantExampleKernelWorks(t, buildAsModule(t, examplePlugin(t, "go")))
}

func TestTheGuidesPythonPluginWorks(t *testing.T) {
	t.Parallel()
	python := needPython(t)
	script := check.File(t, t.TempDir(), "power.py", examplePlugin(t, "python"))
	wantExampleKernelWorks(t, "["+python+", "+script+"]")
}
