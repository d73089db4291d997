package e2e

// These tests correct saved models, and check their confidence and their explanations.

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/check"
)

// wantCorrectionsHold gives every other row the next label after its predicted one, and the first row a new label.
func wantCorrectionsHold(t *testing.T, model *classify.Model, rows []store.PredictionRow) {
	t.Helper()
	labels := model.Info().Labels
	sentences := model.Support()
	wanted := map[int]string{}
	for i := 0; i < len(rows); i += 2 {
		wanted[i] = labels[(slices.Index(labels, rows[i].Label)+1)%len(labels)]
		if i == 0 {
			wanted[i] = "something else"
		}
		sentence := classify.Sentence{Text: rows[i].Text, Label: wanted[i]}
		if rows[i].Text2 != nil {
			sentence.Text2 = *rows[i].Text2
		}
		sentences = append(sentences, sentence)
	}
	refitted, changes, err := model.Refit(t.Context(), sentences, classifyOptions())
	check.OK(t, err)
	check.Equal(t, "the corrections that do not hold", changes.Missed, 0)

	for i, prediction := range predictEach(t, refitted, rows) {
		if label, isCorrected := wanted[i]; isCorrected {
			check.Equal(t, "the label of "+rows[i].Text, prediction.Label, label)
			check.Equal(t, "its confidence", *prediction.Confidence, 1)
		}
		wantExplanationAddsUp(t, prediction)
	}
}

func TestCorrectionsHoldInEveryKindOfMachine(t *testing.T) {
	t.Parallel()
	for _, tc := range []specCase{
		{"anchors", tinySpec, nil},
		{"gp", offlineSpec, []string{"solver.plugin=gp"}},
		{"landmarks", offlineSpec, []string{"solver.plugin=falkon"}},
		{"smoother", offlineSpec, []string{"solver.plugin=smoother"}},
		{"mapped", offlineSpec, []string{"kernel.plugin=nystrom"}},
		{"pairs", pairsSpec, nil},
		{"one against one", pairsSpec, []string{"solver.multiclass=ovo"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			run := runSpec(t, tc.spec, tc.sets...)
			wantCorrectionsHold(t, run.model(t), run.predictions(t))
		})
	}
}

func TestAPoolLearnsJustWhatARefitDoes(t *testing.T) {
	t.Parallel()
	run := sharedRun(t, tinySpec)
	model, rows := run.model(t), run.predictions(t)
	sentences := model.Support()
	var inputs []classify.Input
	var answers []classify.Answer
	for i, row := range rows {
		inputs = append(inputs, classify.Input{Text: row.Text})
		if i > 1 {
			label := model.Info().Labels[i%2]
			answers = append(answers, classify.Answer{Index: i, Label: label})
			sentences = append(sentences, classify.Sentence{Text: row.Text, Label: label})
		}
	}
	classifier := check.Must(model.Open(t.Context(), classifyOptions()))(t)
	defer classifier.Close()
	pool := check.Must(classifier.NewPool(t.Context(), inputs))(t)
	score := check.Must(pool.Learn(answers))(t)
	check.DeepEqual(t, "the texts left", slices.Sorted(slices.Values(pool.WorthLabelling(5))), []int{0, 1})

	refitted, changes, err := model.Refit(t.Context(), sentences, classifyOptions())
	check.OK(t, err)
	check.Equal(t, "the score", score, changes.After)
	for i, want := range predictEach(t, refitted, rows) {
		check.Equal(t, "the label", pool.Guess(i).Labels[0], want.Label)
		check.Near(t, "the confidence", pool.Guess(i).Confidence, *want.Confidence, 1e-9)
	}
}

func TestConfidenceIsCalibratedOnTheBestLabelsThatARunHas(t *testing.T) {
	t.Parallel()
	unlabelled, judge := shopRows(t, "billing", "delivery")
	for _, tc := range []struct {
		spec string
		sets []string
		want classify.Calibration
	}{
		{offlineSpec, nil, classify.Calibration{Source: "none"}},
		{offlineSpec, []string{unlabelled, judge}, classify.Calibration{Source: "true labels", Rows: 30}},
		{tinySpec, []string{unlabelled, "judge.budget=20"}, classify.Calibration{Source: "judge", Rows: 20}},
		{
			offlineSpec,
			[]string{strings.Replace(unlabelled, "unlabelled", "train", 1), "seeds.few_shot=6"},
			classify.Calibration{Source: "true labels", Rows: 12},
		},
	} {
		check.Equal(t, "the calibration", *runSpec(t, tc.spec, tc.sets...).model(t).Info().Calibration, tc.want)
	}
}

func TestEvalLeavesOutTheRowsThatARunsJudgeAnswered(t *testing.T) {
	t.Parallel()
	unlabelled, judge := shopRows(t, "billing", "delivery")
	run := runSpec(t, offlineSpec, unlabelled, judge)
	file := strings.TrimSuffix(strings.TrimPrefix(unlabelled, "task.unlabelled={file: "), "}")
	output := check.Must(langkern(t, "eval", run.dir, file).CombinedOutput())(t)
	wantContains(t, "the output", string(output), "Rows whose labels a model has been given, left out")
}

func TestEvalGivesARunsOwnScore(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		specCase
		flags []string
	}{
		{specCase{"classification", pairsSpec, nil}, []string{"testdata/pairs.csv", "--label=relation"}},
		{
			specCase{"regression", pairsSpec, asRegression("solver.plugin=ridge")},
			[]string{"testdata/pairs.csv", "--label=score"},
		},
		{specCase{"one class", offlineSpec, asOneClass()}, []string{"testdata/messages.csv"}},
	} {
		run := runSpec(t, tc.spec, tc.sets...)
		args := append([]string{"eval", run.dir, "--format=json"}, tc.flags...)
		output := check.Must(langkern(t, args...).Output())(t)
		var card map[string]any
		check.OK(t, json.Unmarshal(output, &card))
		check.Equal(t, tc.name+": the rows", card["rows"], any(float64(run.NEval)))
		check.Near(t, tc.name+": "+run.Metric, card[run.Metric].(float64), *run.Score, 1e-12)
	}
}

func TestPythonUsesASavedModelAndReadsItsTables(t *testing.T) {
	t.Parallel()
	script := filepath.Join(repoRoot, "plugins/python/tests/using_a_model.py")
	cmd := exec.CommandContext(t.Context(), needPython(t), script)
	cmd.Env = append(langkern(t).Env,
		"PATH="+binDir, "MODEL="+sharedRun(t, offlineSpec).dir, "PAIRS="+sharedRun(t, pairsSpec).dir)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, output)
	}
}

// The stored model has a new label, a private correction and a calibration.
func TestAStoredModelOfFormat2GivesItsStoredAnswers(t *testing.T) {
	t.Parallel()
	const dir = "testdata/stored/model-2"
	classifier := check.Must(classify.Open(t.Context(), dir, classifyOptions()))(t)
	defer classifier.Close()
	for line := range strings.Lines(readFile(t, dir, "predictions.jsonl")) {
		var want struct {
			Text string
			classify.Prediction
		}
		check.OK(t, json.Unmarshal([]byte(line), &want))
		got := check.Must(classifier.Classify(t.Context(), want.Text))(t)[0]
		check.Equal(t, "the label of "+want.Text, got.Label, want.Label)
		check.Near(t, "its probability", got.Probabilities[got.Label], want.Probabilities[want.Label], 1e-5)
		check.Near(t, "its confidence", *got.Confidence, *want.Confidence, 1e-5)
	}
}
