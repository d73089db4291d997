package e2e

// These tests are of the tidy tables, as pandas and DuckDB read them.

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

// exportedSweep has eight runs. The swept key kernel has the name of a column of the trace.
func exportedSweep(user *account) string {
	return user.results(withSets([]string{"run", offlineSpec}, "repeats=2", "chain.steps=8",
		"sweep.grid={kernel: [{plugin: rbf}, {plugin: linear}], chain.refresh: [2, 4], search.c: [0.5]}")...)
}

// runPython runs a program in a folder, and returns what it printed.
func runPython(t *testing.T, python, dir, program string) []byte {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), python, "-c", program)
	cmd.Dir = dir
	cmd.Stderr = t.Output()
	return check.Must(cmd.Output())(t)
}

func TestExportedTablesLoadInPandasAndDuckDB(t *testing.T) {
	t.Parallel()
	python := needPython(t)
	user := newAccount(t)
	out := exportedSweep(user)
	user.must("export", out)

	var got map[string]struct {
		Accuracy, Score, C  float64
		Proposals, Refresh  int
		Kernel, RefreshType string
	}
	check.OK(t, json.Unmarshal(runPython(t, python, filepath.Join(out, "export"), `
import json, duckdb, pandas as pd
traces = pd.read_parquet("traces.parquet")
runs = pd.read_parquet("runs.parquet").set_index("run_id")
accuracy = dict(duckdb.sql("select run_id, avg((label = gold)::int) from 'predictions.parquet' group by 1").fetchall())
assert set(traces.run_kernel) == {0}
print(json.dumps({
    run: {"accuracy": accuracy[run], "score": runs.score[run], "proposals": len(rows), "kernel": rows.kernel.iloc[0],
          "c": rows["search.c"].iloc[0], "refresh": int(rows["chain.refresh"].iloc[0]),
          "refreshType": str(rows["chain.refresh"].dtype)}
    for run, rows in traces.groupby("run_id")
}))`), &got))

	check.Equal(t, "the runs", len(got), 8)
	for _, run := range summaryOf(t, out).Runs {
		own := got[run.ID]
		check.Near(t, "the accuracy of the predictions", own.Accuracy, *run.Score, 1e-12)
		check.Equal(t, "the score", own.Score, *run.Score)
		check.Equal(t, "the proposals", own.Proposals, run.Proposals)
		check.Equal[any](t, "kernel", own.Kernel, run.Params["kernel"].(object)["plugin"])
		check.Equal[any](t, "chain.refresh", float64(own.Refresh), run.Params["chain.refresh"])
		check.Equal(t, "the type of chain.refresh", own.RefreshType, "int64")
		check.Equal(t, "search.c", own.C, 0.5)
	}
}

func TestExportReplacesOnlyItsOwnFiles(t *testing.T) {
	t.Parallel()
	user := newAccount(t)
	out := user.results("run", offlineSpec)
	user.must("export", out)
	user.must("export", out)

	edited := check.File(t, filepath.Join(out, "export"), "support.parquet", "mine")
	_, err := user.try("export", out)
	check.Fails(t, err, "exit status 2", "support.parquet has changed")
	check.Equal(t, "the edited file", readFile(t, edited), "mine")

	_, err = user.try("export", out, "--force", "--out", runsIn(t, out)[0].dir)
	check.Fails(t, err, "exit status 2", "is the folder of a run")
}
