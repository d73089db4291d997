package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

// labelList returns so many labels, in YAML.
func labelList(n int) string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprint("c", i)
	}
	return "[" + strings.Join(names, ",") + "]"
}

func TestTheMemoryCheckNamesWhatToLower(t *testing.T) {
	lexical := "features.0.embedder={plugin: lexical, dimensions: 4096}"
	manyLabels := []string{"task.labels=" + labelList(770), "task.eval=null", "seeds.per_class=2", lexical}
	for name, c := range map[string]struct {
		sets []string
		// want is part of the refusal, or empty if the spec fits in 1.2 GB.
		want string
	}{
		"4,000 seeds": {[]string{"seeds.per_class=2000", lexical}, ""},
		"770 labels":  {manyLabels, ""},
		"more seeds":  {[]string{"seeds.per_class=4000"}, "lower seeds.per_class or seeds.few_shot (8000 seeds)"},
		"proposals": {
			[]string{"chain.steps=100000", "chain.count=256", "solver.plugin=falkon"},
			"lower chain.steps or chain.count (25600000 proposals)",
		},
		"proposals that are never made": {[]string{"chain.steps=100000", "chain.accept=none"}, ""},
		"chains": {
			append([]string{"chain.count=40", "chain.steps=1"}, manyLabels...), "chain.count (40)",
		},
		"pairs of labels": {
			append([]string{"solver.multiclass=ovo"}, manyLabels...), "solver.multiclass to ovr",
		},
		"features": {
			[]string{"seeds.per_class=500", "features.0.embedder={plugin: lexical, dimensions: 262144}"},
			"dimensions (262144 features)",
		},
		"kernels": {[]string{"seeds.per_class=2000", "search.kernel.gamma=[1, 2, 3, 4]"}, "search.kernel (4 kernels)"},
		"more seeds than an int holds": {
			[]string{"seeds.few_shot=9000000000000000000", "task.train.file=testdata/offline.yaml"}, "seeds.few_shot (",
		},
	} {
		t.Run(name, func(t *testing.T) {
			cmd := langkern(t, "validate", "quickstart")
			for _, set := range c.sets {
				cmd.Args = append(cmd.Args, "--set", set)
			}
			cmd.Env = append(cmd.Env, "GOMEMLIMIT=1200000000", "GOMAXPROCS=2")
			output, err := cmd.CombinedOutput()
			if c.want == "" {
				if err != nil {
					t.Errorf("got %s, want it valid", output)
				}
				return
			}
			check.Fails(t, err, "exit status 2")
			if !strings.Contains(string(output), c.want) {
				t.Errorf("got %s, want it to say %q", output, c.want)
			}
		})
	}
}

func TestFitCountsItsOwnRowsAndNoProposals(t *testing.T) {
	cmd := langkern(t, "fit", check.File(t, t.TempDir(), "rows", strings.Repeat("1 1:1\n-1 1:2\n", 5000)))
	cmd.Env = append(cmd.Env, "GOMEMLIMIT=1GiB")
	output, err := cmd.CombinedOutput()
	check.Fails(t, err, "exit status 2")
	if want := "an exact kernel on 10000 points"; !strings.Contains(string(output), want) {
		t.Errorf("got %s, want it to say %q", output, want)
	}
}
