package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/random"
)

// BenchmarkMemoryCheck reports, for runs of many shapes, what the memory check expects and the peak
// that they reach. docs/performance.md has the table.
func BenchmarkMemoryCheck(b *testing.B) {
	const width = "features.0.embedder.dimensions="
	for _, shape := range []struct {
		name          string
		labels        int
		seedsPerLabel int
		sets          []string
	}{
		{"2000 seeds", 2, 1000, nil},
		{"4000 seeds", 2, 2000, nil},
		{"10000 seeds", 2, 5000, []string{"chain.steps=0", width + "512"}},
		{"77 labels", 77, 2, []string{"chain.steps=2"}},
		{"770 labels", 770, 2, []string{"chain.steps=2"}},
		{"100 labels ovo", 100, 8, []string{"chain.steps=2", "solver.multiclass=ovo"}},
		{"200 chains", 2, 1000, []string{"chain.steps=2", "chain.count=200"}},
		{"3000 proposals", 2, 20, []string{"chain.steps=600", "chain.refresh=100", "chain.accept=all", width + "512"}},
		{"65536 features", 2, 500, []string{"chain.steps=5", width + "65536"}},
		{"4 kernels", 2, 1000, []string{"chain.steps=5", "search.kernel.gamma=[0.5, 1, 2, 4]"}},
		{"gp", 2, 1000, []string{"chain.steps=0", "solver.plugin=gp"}},
		{"falkon", 2, 15000, []string{"chain.steps=0", "solver.plugin=falkon", width + "1024"}},
		{"nystrom", 2, 5000, []string{"chain.steps=0", "kernel.plugin=nystrom", "kernel.rank=512"}},
	} {
		b.Run(shape.name, func(b *testing.B) {
			spec := syntheticSpec(b, shape.labels, shape.seedsPerLabel)
			command := func(args ...string) *exec.Cmd {
				cmd := exec.CommandContext(b.Context(), executable, withSets(args, shape.sets...)...)
				cmd.Env = []string{"LANGKERN_CACHE=" + b.TempDir()}
				return cmd
			}
			expected := expectedBytes(b, command("validate", spec))
			peak := 0.0
			for b.Loop() {
				run := command("run", spec, "--out", b.TempDir())
				peak = max(peak, peakBytes(b, run))
			}
			b.ReportMetric(expected/1e9, "GB-expected")
			b.ReportMetric(peak/1e9, "GB-peak")
		})
	}
}

// syntheticSpec writes a task of made-up texts. Each has ten words, of which about four belong to its label.
func syntheticSpec(b *testing.B, labels, seedsPerLabel int) string {
	rng := random.New(1, "texts")
	words := make([]string, 20_000)
	for i := range words {
		for range 3 + rng.IntN(6) {
			words[i] += string(rune('a' + rng.IntN(26)))
		}
	}

	const wordsPerLabel = 7
	table := func(rows int) string {
		var text strings.Builder
		text.WriteString("text,label\n")
		for row := range rows {
			label := row % labels
			for range 10 {
				word := rng.IntN(3000)
				if rng.Float64() < 0.4 {
					word = wordsPerLabel*label + rng.IntN(wordsPerLabel)
				}
				text.WriteString(words[word] + " ")
			}
			fmt.Fprintf(&text, ",c%d\n", label)
		}
		return text.String()
	}

	dir := b.TempDir()
	check.File(b, dir, "train.csv", table(labels*seedsPerLabel))
	check.File(b, dir, "eval.csv", table(100))
	return check.File(b, dir, "spec.yaml", fmt.Sprintf(`name: synthetic
use: [stacks/offline]
task: {description: Made-up words., labels: %s, train: {file: train.csv}, eval: {file: eval.csv}}
seeds: {few_shot: %d}
`, labelList(labels), seedsPerLabel))
}

// expectedBytes returns the memory check's estimate. It sets a limit that no run fits in, and reads the refusal.
func expectedBytes(b *testing.B, validate *exec.Cmd) float64 {
	validate.Env = append(validate.Env, "GOMEMLIMIT=100MiB")
	output, _ := validate.CombinedOutput()
	match := regexp.MustCompile(`about ([\d.]+) GB`).FindSubmatch(output)
	if match == nil {
		b.Fatalf("got %s, want an estimate", output)
	}
	gigabytes := check.Must(strconv.ParseFloat(string(match[1]), 64))(b)
	return 1e9 * gigabytes
}

// peakBytes runs a command, and returns the most memory that it and its plugins were seen to hold.
func peakBytes(b *testing.B, cmd *exec.Cmd) float64 {
	check.OK(b, cmd.Start())
	core := cmd.Process.Pid
	peak := 0.0
	for isRunning(core) {
		// The processes share the executable's pages, so those count once.
		total := statusBytes(core, "RssFile") + statusBytes(core, "RssAnon")
		for _, plugin := range childrenOf(b, core) {
			total += statusBytes(plugin, "RssAnon")
		}
		peak = max(peak, total)
		time.Sleep(40 * time.Millisecond)
	}
	check.OK(b, cmd.Wait())
	return peak
}

// statusBytes returns a size from a process's status file, or 0 if the process has ended.
func statusBytes(pid int, field string) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, value, _ := strings.Cut(string(status), field+":")
	var kilobytes float64
	_, _ = fmt.Sscan(value, &kilobytes)
	return 1024 * kilobytes
}
