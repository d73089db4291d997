package e2e

// These tests check runs that learn from the user's unlabelled rows, and from a judge.

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/internal/chain"
	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/check"
)

// rowMarker is in each of the user's rows, and in no other text.
const rowMarker = "Pemberton"

// shopRows writes 80 labelled messages, and returns the overrides that make them a run's unlabelled rows and its
// judge's answers. The first label is given to messages about money, and the second to those about parcels.
func shopRows(t *testing.T, first, second string) (unlabelled, judge string) {
	var rows strings.Builder
	rows.WriteString("text,label\n")
	for i := range uint64(40) {
		for _, kind := range [][2]string{{"billing", first}, {"delivery", second}} {
			words, _, _ := strings.Cut(fakeSentence(kind[0], i), `"`)
			fmt.Fprintf(&rows, "%s %s %d,%s\n", rowMarker, words, i, kind[1])
		}
	}
	file := check.File(t, t.TempDir(), "rows.csv", rows.String())
	return "task.unlabelled={file: " + file + "}", "judge={plugin: answers, file: " + file + ", budget: 30}"
}

// questionsOf returns the rows of a run's trace that record a question to the judge.
func questionsOf(t *testing.T, run finishedRun) []store.TraceRow {
	return slices.DeleteFunc(run.trace(t), func(row store.TraceRow) bool { return !row.IsQuestion() })
}

func meanMargin(questions []store.TraceRow) float64 {
	var sum float64
	for _, q := range questions {
		sum += *q.Margin
	}
	return sum / float64(len(questions))
}

func TestAJudgeIsAskedWithinItsBudgetAndNearTheBoundary(t *testing.T) {
	t.Parallel()
	unlabelled, judge := shopRows(t, "billing", "delivery")
	run := runSpec(t, offlineSpec, unlabelled, judge)
	check.Equal(t, "the texts judged", run.Judged, 30)
	check.Equal(t, "the true labels used", run.LabelledRows, 30)
	check.Equal(t, "the unlabelled rows used", run.UnlabelledRows, 80)
	wantModelMatchesRun(t, run, 1e-9)

	questions := questionsOf(t, run)
	texts := map[string]bool{}
	for _, q := range questions {
		texts[q.Text] = true
		check.Equal(t, "the reason", q.Reason, string(chain.ReasonJudged))
	}
	check.Equal(t, "the different texts in the trace", len(texts), 30)

	atRandom := questionsOf(t, runSpec(t, offlineSpec, unlabelled, judge, "chain.pick=random"))
	wantBelow(t, "the mean margin of the questions", meanMargin(questions), meanMargin(atRandom))
}

func TestTrueAnswersOverruleSeedsThatTeachTheOpposite(t *testing.T) {
	t.Parallel()
	// The evaluation rows and the seeds agree, and the answers contradict both.
	unlabelled, judge := shopRows(t, "delivery", "billing")
	service := newFakeService(t)
	run := newAccount(t).runRemote(service.asWriter("openai", "openai"), unlabelled, judge, "judge.baseline_rows=8")
	wantAtLeast(t, "the score of the seeds alone", *run.Baselines.SeedsOnly, 0.75)
	wantAtMost(t, "the score of a plain SVM on the answers", *run.Baselines.PlainSVM, 0.25)
	wantAtMost(t, "the score", *run.Score, 0.25)
	wantContains(t, "the notes", strings.Join(run.Notes, "\n"), "no label to any evaluation row")
}

func TestUnlabelledRowsStayOutOfTheModelFile(t *testing.T) {
	t.Parallel()
	unlabelled, _ := shopRows(t, "billing", "delivery")
	for _, kernel := range []string{"rbf", "nystrom"} {
		run := runSpec(t, offlineSpec, unlabelled, "kernel.plugin="+kernel)
		wantLacks(t, "model.json", readFile(t, run.dir, store.ModelFile), rowMarker)
		wantContains(t, "model.private.json", readFile(t, run.dir, "model.private.json"), rowMarker)
		wantModelMatchesRun(t, run, 1e-5)
	}
}

func TestEvaluationTextsAreLeftOutOfTheUnlabelledRows(t *testing.T) {
	t.Parallel()
	rows := check.File(t, t.TempDir(), "rows.txt", "Payment was taken twice\nMy card was refused\nThe van is late\n")
	run := runSpec(t, offlineSpec, "task.unlabelled={file: "+rows+"}")
	check.Equal(t, "the rows used", run.UnlabelledRows, 2)
	check.Equal(t, "the rows held out", run.SharedTexts, 1)
}

func TestARunWithAJudgeResumesToTheSameOutcome(t *testing.T) {
	t.Parallel()
	unlabelled, _ := shopRows(t, "billing", "delivery")
	sweep := planSweep(t, tinySpec, unlabelled, "judge.budget=20", "chain.pick=margin")
	want := outcomeOf(t, finishSweep(t, sweep, t.TempDir()))
	check.Equal(t, "the texts judged", want.summary.Runs[0].Judged, 20)

	midChain, _ := interruptSweep(t, sweep, 3)
	wantOutcome(t, finishSweep(t, sweep, midChain), want)

	afterTheJudge := t.TempDir()
	failSweep(t, sweep, afterTheJudge, store.ModelFile)
	wantOutcome(t, finishSweep(t, sweep, afterTheJudge), want)
}

func TestTheDefaultJudgeLabelsPairsAndGeneratedTexts(t *testing.T) {
	t.Parallel()
	file := check.Must(filepath.Abs("testdata/other-pairs.csv"))(t)
	pairs := runSpec(t, pairsSpec, "task.unlabelled={file: "+file+", text: [first, second]}", "judge.baseline_rows=4")
	check.Equal(t, "the pairs judged", pairs.Judged, 6)
	check.Equal(t, "whether the judge has a score of its own", pairs.Baselines.Judge != nil, true)
	wantModelMatchesRun(t, pairs, 1e-9)

	generated := runSpec(t, tinySpec, "judge={plugin: likelihood, budget: 5}")
	check.Equal(t, "the generated texts judged", len(questionsOf(t, generated)), 5)
	wantModelMatchesRun(t, generated, 1e-9)
}

func TestAWriterThatCannotScoreJudgesByChatWithinTheDryRunsBounds(t *testing.T) {
	t.Parallel()
	unlabelled, _ := shopRows(t, "billing", "delivery")
	service := newFakeService(t)
	user := newAccount(t)
	args := withSets([]string{"run", remoteSpec}, service.asWriter("openai", "openai"), unlabelled, "judge.budget=40")
	plan := user.must(append(args, "--dry-run")...)
	check.Equal(t, "the calls of the dry run", service.calls(), 0)

	out := user.results(args...)
	check.Equal(t, "the questions", len(questionsOf(t, runsIn(t, out)[0])), 40)
	wantAtLeast(t, "the calls", service.calls(), 40)
	wantPlanBoundsUsage(t, plan, usageOfRuns(t, out))

	before := service.calls()
	user.results(args...)
	check.Equal(t, "the calls of a second run", service.calls()-before, 0)
}

func TestSeedsWrittenFromTheUsersRowsArePrivate(t *testing.T) {
	t.Parallel()
	unlabelled, _ := shopRows(t, "billing", "delivery")
	service := newFakeService(t)
	prompt := `seeds.prompts=[{user: "Write about {label}, in the style of: {row}"}]`
	run := newAccount(t).runRemote(service.asWriter("openai", "openai"), unlabelled, prompt, "judge={plugin: none}")
	wantContains(t, "the requests", strings.Join(service.bodies, "\n"), "in the style of: "+rowMarker)

	model := readFile(t, run.dir, store.ModelFile)
	for _, row := range run.support(t) {
		wantLacks(t, "model.json", model, `"`+row.Text+`"`)
	}
}
