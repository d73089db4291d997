package e2e

// These tests are of what a run says about its chains, and about the rows that it got wrong.

import (
	"encoding/csv"
	"fmt"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/internal/chain"
	"github.com/langkern/langkern/internal/check"
)

func TestChainsAreDiagnosedWithoutAnyLabelledRow(t *testing.T) {
	t.Parallel()
	scored := runSpec(t, offlineSpec, "chain.steps=40", "search.c=100")
	unscored := runSpec(t, offlineSpec, "chain.steps=40", "search.c=100", "task.eval=null")
	check.Equal(t, "the diagnostics", toJSON(t, unscored.Diagnostics), toJSON(t, scored.Diagnostics))

	d := unscored.Diagnostics
	reasons := map[chain.Reason]int{}
	for _, row := range unscored.trace(t) {
		reasons[chain.Reason(row.Reason)]++
	}
	check.DeepEqual(t, "the reasons", d.Reasons, reasons)
	// Each of three chains has a current point for each of two labels, so two steps make a draw.
	check.Equal(t, "the draws", d.Draws, 3*40/2)
	check.Equal(t, "the share at the bound, with a large C", *d.AtBound, 0)
	wantAbove(t, "R-hat", *d.RHat, 0.9)
	wantAbove(t, "the effective sample size", *d.EffectiveSampleSize, 1)
	wantAbove(t, "the agreement", *d.Agreement, 0.5)
	// Small edits repeat most of their parents' words.
	wantBelow(t, "the variety", *d.Variety, *d.SeedVariety)
}

func TestARunSaysSoWhenItsRuleSelectsNothing(t *testing.T) {
	t.Parallel()
	const warning = "The acceptance rule is selecting nothing"
	output := func(sets ...string) string {
		user := newAccount(t)
		return user.must(withSets([]string{"run", offlineSpec, "--out", user.newFolder()}, sets...)...)
	}
	wantContains(t, "the output with a tiny C", output("chain.accept=margin", "search.c=0.001"),
		warning, "Nearly every α is at its bound")
	wantLacks(t, "the output with a large C", output("chain.accept=alpha", "search.c=100"), warning)
	wantLacks(t, "the output of the control", output("chain.accept=all", "search.c=0.001"), warning)

	if run := runSpec(t, offlineSpec, "chain.steps=0"); run.Diagnostics != nil {
		t.Errorf("got %+v, want no diagnostics of chains that took no step", run.Diagnostics)
	}
}

// listedRows runs langkern mistakes, and returns the numbers of the rows that it lists.
func listedRows(t *testing.T, user *account, args ...string) map[string]bool {
	t.Helper()
	output := check.Must(user.command(append([]string{"mistakes", "--format=csv"}, args...)...).Output())(t)
	rows := map[string]bool{}
	for _, record := range check.Must(csv.NewReader(strings.NewReader(string(output))).ReadAll())(t)[1:] {
		rows[record[0]] = true
	}
	return rows
}

func TestMistakesAndDisagreementsAreThoseOfThePredictions(t *testing.T) {
	t.Parallel()
	user := newAccount(t)
	out := user.results("run", offlineSpec, "--set=sweep.grid.features.0.embedder.dimensions=[4096, 16]")
	runs := runsIn(t, out)
	good, poor := runs[0].predictions(t), runs[1].predictions(t)
	wrong, different := map[string]bool{}, map[string]bool{}
	for i, row := range poor {
		if row.Label != row.Gold {
			wrong[fmt.Sprint(i+1)] = true
		}
		if row.Label != good[i].Label {
			different[fmt.Sprint(i+1)] = true
		}
	}
	wantAbove(t, "the rows that differ", len(different), 0)

	const poorName = "features.0.embedder.dimensions=16"
	check.DeepEqual(t, "the mistakes", listedRows(t, user, out, "--of", poorName), wrong)
	listed := listedRows(t, user, out, "--of", poorName, "--against", runs[0].ID)
	check.DeepEqual(t, "the disagreements", listed, different)

	page := openFile(t, out+"/report.html")
	entry := "#run-" + runs[1].ID
	page.click(entry + " > summary")
	for section, want := range map[string]int{" .mistakes": len(wrong), " .disagreements": len(different)} {
		page.click(entry + section + " summary")
		check.Equal(t, "the rows of"+section, len(page.visibleTexts(entry+section+" tbody tr")), want)
	}

	_, err := user.try("mistakes", out)
	check.Fails(t, err, "exit status 2", "--of", "choose one of these 2 variants")
	_, err = user.try("mistakes", out, user.results("run", offlineSpec, "--set=task.eval.limit=2"),
		"--of", poorName, "--against", "offline")
	check.Fails(t, err, "exit status 2", "scored on other rows")
}

func TestCompareFailsOnASignificantDropOnlyIfAsked(t *testing.T) {
	t.Parallel()
	user := newAccount(t)
	good := user.results("run", offlineSpec)
	// With the labels' seeds exchanged, nearly every answer is wrong.
	swapped := user.results("run", offlineSpec,
		"--set=seeds.texts.billing=[My parcel is late, The courier came]",
		"--set=seeds.texts.delivery=[Send the invoice, I want a refund]")

	wantContains(t, "the output", user.must("compare", good, swapped), "worse", "The two differ in", "seeds.texts")
	_, err := user.try("compare", good, swapped, "--fail-on-drop")
	check.Fails(t, err, "exit status 3", "the score of offline is significantly lower")
	user.must("compare", swapped, good, "--fail-on-drop")
}
