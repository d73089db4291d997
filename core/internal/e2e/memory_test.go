package e2e

// These tests are of the check that refuses a run that would not fit in memory.

import (
	"fmt"
	"strings"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

// labelList returns n labels in YAML: [c0,c1,...].
func labelList(n int) string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprint("c", i)
	}
	return "[" + strings.Join(names, ",") + "]"
}

const wideEmbedder = "features.0.embedder={plugin: lexical, dimensions: 4096}"

var manyLabels = []string{"task.labels=" + labelList(770), "task.eval=null", "seeds.per_class=2", wideEmbedder}

var memoryCases = []struct {
	name string
	sets []string
	// refusal is part of the error, or is empty if the spec fits in 1.2 GB.
	refusal string
}{
	{name: "4000 seeds", sets: []string{"seeds.per_class=2000", wideEmbedder}},
	{name: "770 labels", sets: manyLabels},
	{name: "proposals that are never made", sets: []string{"chain.steps=100000", "chain.accept=none"}},
	{
		name:    "more seeds",
		sets:    []string{"seeds.per_class=4000"},
		refusal: "lower seeds.per_class or seeds.few_shot (8000 seeds)",
	},
	{
		name:    "proposals",
		sets:    []string{"chain.steps=100000", "chain.count=256", "solver.plugin=falkon"},
		refusal: "lower chain.steps or chain.count (25600000 proposals)",
	},
	{
		name:    "chains",
		sets:    append([]string{"chain.count=40", "chain.steps=1"}, manyLabels...),
		refusal: "chain.count (40)",
	},
	{
		name:    "pairs of labels",
		sets:    append([]string{"solver.multiclass=ovo"}, manyLabels...),
		refusal: "solver.multiclass to ovr",
	},
	{
		name:    "features",
		sets:    []string{"seeds.per_class=500", "features.0.embedder={plugin: lexical, dimensions: 262144}"},
		refusal: "dimensions (262144 features)",
	},
	{
		name:    "kernels",
		sets:    []string{"seeds.per_class=2000", "search.kernel.gamma=[1, 2, 3, 4]"},
		refusal: "search.kernel (4 kernels)",
	},
	{
		name:    "more seeds than an int holds",
		sets:    []string{"seeds.few_shot=9000000000000000000", "task.train.file=testdata/offline.yaml"},
		refusal: "seeds.few_shot (",
	},
}

func TestTheMemoryCheckNamesWhatToLower(t *testing.T) {
	t.Parallel()
	for _, tc := range memoryCases {
		t.Run(tc.name, func(t *testing.T) {
			user := newAccount(t)
			user.env = append(user.env, "GOMEMLIMIT=1200000000", "GOMAXPROCS=2")
			_, err := user.try(withSets([]string{"validate", "quickstart"}, tc.sets...)...)
			if tc.refusal == "" {
				check.OK(t, err)
				return
			}
			check.Fails(t, err, "exit status 2", tc.refusal)
		})
	}
}

func TestFitCountsItsOwnRowsAndNoProposals(t *testing.T) {
	t.Parallel()
	rows := check.File(t, t.TempDir(), "rows", strings.Repeat("1 1:1\n-1 1:2\n", 5000))
	user := newAccount(t)
	user.env = append(user.env, "GOMEMLIMIT=1GiB")
	_, err := user.try("fit", rows)
	check.Fails(t, err, "exit status 2", "an exact kernel on 10000 points")
}
