package e2e

// This file opens saved models, by the Go API or by langkern serve, and checks their predictions.

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

// refitTolerance is how far a model's outputs may move when it is fitted again to the same sentences.
const refitTolerance = 5e-3

// classifyOptions makes package classify start its plugins from the executable under test.
func classifyOptions() classify.Options {
	env := map[string]string{"LANGKERN_PLUGIN_PATH": pluginDir, "HF_HUB_OFFLINE": "1"}
	return classify.Options{
		Executable: executable,
		Getenv:     func(name string) string { return env[name] },
	}
}

// model reads the run's saved model.
func (r finishedRun) model(t *testing.T) *classify.Model {
	t.Helper()
	return check.Must(classify.Read(r.dir))(t)
}

// editedModel returns the path of a copy of the run's model.json, which edit has changed.
func (r finishedRun) editedModel(t *testing.T, edit func(model object)) string {
	t.Helper()
	var model object
	check.OK(t, json.Unmarshal([]byte(readFile(t, r.dir, store.ModelFile)), &model))
	edit(model)
	return check.File(t, t.TempDir(), store.ModelFile, toJSON(t, model))
}

// predictEach classifies the text of each row in a call of its own. Each prediction is explained by two sentences.
func predictEach(t *testing.T, model *classify.Model, rows []store.PredictionRow) []classify.Prediction {
	t.Helper()
	classifier := check.Must(model.Open(t.Context(), classifyOptions()))(t)
	defer classifier.Close()

	var predictions []classify.Prediction
	for _, row := range rows {
		input := classify.Input{Text: row.Text, Explain: 2}
		if row.Text2 != nil {
			input.Text2 = *row.Text2
		}
		one := check.Must(classifier.Predict(t.Context(), []classify.Input{input}))(t)
		predictions = append(predictions, one...)
	}
	return predictions
}

// wantRecordedPredictions expects predictions to match those that a run recorded, and their explanations to add up.
func wantRecordedPredictions(
	t *testing.T, info classify.Info, got []classify.Prediction, recorded []store.PredictionRow, tolerance float64,
) {
	t.Helper()
	if len(recorded) == 0 {
		t.Fatal("got no recorded predictions, want some to compare with")
	}
	if len(got) != len(recorded) {
		t.Fatalf("got %d predictions, want %d", len(got), len(recorded))
	}

	// With more than two classes, a run records no single decision value to compare with.
	hasOneDecision := len(info.Labels) == 2 || info.Type != contract.Classification
	for i, want := range recorded {
		prediction := got[i]
		of := fmt.Sprintf(" of %q", want.Text)
		check.Equal(t, "the label"+of, prediction.Label, want.Label)
		for class, probability := range want.Probabilities {
			check.Near(t, "a probability"+of, prediction.Probabilities[info.Labels[class]], probability, tolerance)
		}
		if want.Variance != nil {
			check.Near(t, "the variance"+of, *prediction.Variance, *want.Variance, tolerance)
		}
		if hasOneDecision {
			check.Near(t, "the decision value"+of, prediction.Explanation.Decision, want.Decision, tolerance)
		}
		wantExplanationAddsUp(t, prediction)
	}
}

// wantExplanationAddsUp expects the bias and all shares to sum to the decision value.
func wantExplanationAddsUp(t *testing.T, prediction classify.Prediction) {
	t.Helper()
	explanation := prediction.Explanation
	sum := explanation.Bias + explanation.Rest
	magnitude := 1 + math.Abs(explanation.Bias) + math.Abs(explanation.Rest)
	for _, sentence := range explanation.Support {
		sum += sentence.Share
		magnitude += math.Abs(sentence.Share)
	}
	// The tolerance allows for feature maps, which are rounded to float32.
	check.Near(t, "the sum of the shares and the bias", sum, explanation.Decision, 1e-5*magnitude)
}

// wantModelMatchesRun opens a run's saved model, and expects it to give the predictions that the run recorded.
func wantModelMatchesRun(t *testing.T, run finishedRun, tolerance float64) {
	t.Helper()
	model := run.model(t)
	check.Equal(t, "the support vectors in the model", model.Info().Support, run.SupportVectors)
	check.Equal(t, "the rows of the support table", len(run.support(t)), run.SupportVectors)

	recorded := run.predictions(t)
	wantRecordedPredictions(t, model.Info(), predictEach(t, model, recorded), recorded, tolerance)
}

// startServer starts a command of langkern serve, and returns its URL with a slash at the end. When the test ends,
// the server is interrupted and must shut down cleanly.
func startServer(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.Stderr = t.Output()
	stdout := check.Must(cmd.StdoutPipe())(t)
	check.OK(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Wait() // reports the cancelled context even after a clean exit
		if !cmd.ProcessState.Success() {
			t.Errorf("the server ended with %v, want exit status 0", cmd.ProcessState)
		}
	})

	firstLine := check.Must(bufio.NewReader(stdout).ReadString('\n'))(t)
	return strings.TrimSpace(strings.TrimPrefix(firstLine, "Listening on ")) + "/"
}
