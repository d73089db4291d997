package runner

// This file fits a kernel and a solver to plain vectors, with no text, model or chain. It lets them be compared with
// LIBSVM and scikit-learn.

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/stats"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/dataset"
	"github.com/langkern/langkern/internal/linalg"
)

const (
	// maxClasses is the most different targets that can be taken for classes.
	maxClasses = 1000
	// vectorBatchSize is how many vectors are classified at once.
	vectorBatchSize = 1024
)

// ErrNoClasses says that the targets of some vectors cannot be classes.
var ErrNoClasses = fmt.Errorf("classification needs targets that are from 2 to %d different whole numbers", maxClasses)

// Fitted describes a fit to some vectors, and how it did on the test vectors.
type Fitted struct {
	Type     contract.TaskType `json:"type"`
	Rows     int               `json:"rows"`
	TestRows int               `json:"test_rows"`
	C        float64           `json:"c"`
	// Kernel has the values that the search chose from search.kernel.
	Kernel map[string]any `json:"kernel,omitempty"`
	// HeldOut is the search's cross-validated score.
	HeldOut *float64 `json:"held_out,omitempty"`
	// Objective is summed over the binary problems, if there are several.
	Objective      float64       `json:"objective"`
	SupportVectors int           `json:"support_vectors"`
	Stop           contract.Stop `json:"stop"`
	// Accuracy is nil in a regression whose targets are not whole numbers.
	Accuracy *float64           `json:"accuracy"`
	Metrics  map[string]float64 `json:"metrics"`
	// Seconds is the time of the fit. It leaves out reading and testing.
	Seconds float64 `json:"seconds"`

	Predictions []VectorPrediction `json:"-"`
}

// VectorPrediction is the answer for one vector.
type VectorPrediction struct {
	// Prediction is a class as the file spells it, or a regression's value. In a one-class task it is +1 or -1.
	Prediction float64  `json:"prediction"`
	Decision   float64  `json:"decision"`
	Variance   *float64 `json:"variance,omitempty"`
}

// Fit fits a spec from [spec.LoadMachine] to the training vectors, and scores it on the test vectors.
func (r *Runner) Fit(ctx context.Context, d *spec.Document, train, test *dataset.Vectors) (*Fitted, error) {
	levels := levelsOf(train.Targets)
	p, err := r.planFit(ctx, d, train, levels)
	if err != nil {
		return nil, err
	}

	began := time.Now()
	session := p.newSession()
	defer session.Close(ctx)
	settings := p.Spec.Settings()
	settings.Uncalibrated = true
	estimator, points, err := machine.NewEstimator(ctx, p.design(session, settings), asPoints(train.Rows))
	if err != nil {
		return nil, err
	}
	examples := make([]machine.Example, len(points))
	for i, point := range points {
		examples[i] = machine.Example{Point: point, Value: &train.Targets[i]}
		if settings.Type == contract.Classification {
			examples[i].Label, _ = slices.BinarySearch(levels, train.Targets[i])
		}
	}
	learner, err := estimator.Learn(ctx, examples)
	if err != nil {
		return nil, err
	}

	fit := learner.Fit()
	fitStats := fit.Stats()
	fitted := &Fitted{
		Type:           settings.Type,
		Rows:           len(train.Rows),
		TestRows:       len(test.Rows),
		C:              fit.C,
		Kernel:         p.resolved.kernels[fit.Kernel].Chosen,
		HeldOut:        crossValidatedScore(fit),
		Objective:      fitStats.Objective,
		SupportVectors: fitStats.Support,
		Stop:           fitStats.Stop,
		Seconds:        time.Since(began).Seconds(),
	}
	classifier, err := estimator.Classifier(ctx, fit)
	if err != nil {
		return nil, err
	}
	if err := fitted.predict(ctx, classifier, test.Rows, levels); err != nil {
		return nil, err
	}
	fitted.score(test.Targets, levels)
	return fitted, nil
}

// planFit checks a spec's kernel and solver, and gives it the task that the training targets call for.
func (r *Runner) planFit(
	ctx context.Context, d *spec.Document, train *dataset.Vectors, levels []float64,
) (*Plan, error) {
	p := &Plan{Spec: d.Spec, runner: r, inputs: newInputs(), document: d}
	var err error
	p.resolved, err = resolve(ctx, p)
	if err != nil {
		return nil, err
	}

	task := &p.Spec.Task
	if task.Type == "" {
		task.Type = defaultTaskType(p.resolved.solver, levels)
	}
	task.Labels, err = labelsFor(task.Type, levels)
	if err != nil {
		return nil, err
	}
	d.Spec.Task = *task
	if err := d.CheckClassWeights(); err != nil {
		return nil, err
	}
	if err := p.checker().solver(ctx); err != nil {
		return nil, err
	}

	workload := p.memory().singleFit(float64(len(train.Rows)), len(train.Rows[0]))
	if err := workload.Check(); err != nil {
		return nil, &spec.Error{Message: err.Error()}
	}
	return p, nil
}

// levelsOf returns the different targets in order. It returns nil if they cannot be classes, because there are too
// many or some are not whole numbers.
func levelsOf(targets []float64) []float64 {
	levels := slices.Compact(slices.Sorted(slices.Values(targets)))
	hasFraction := slices.ContainsFunc(levels, func(y float64) bool { return y != math.Trunc(y) })
	if hasFraction || len(levels) > maxClasses {
		return nil
	}
	return levels
}

// defaultTaskType returns the first type of task that the solver serves, and that the targets allow.
func defaultTaskType(solver contract.SolverTraits, levels []float64) contract.TaskType {
	switch {
	case solver.Serves(contract.Classification) && levels != nil:
		return contract.Classification
	case solver.Serves(contract.OneClass) && !solver.Serves(contract.Regression):
		return contract.OneClass
	}
	return contract.Regression
}

// labelsFor returns a label for each class. Other types of task have one label, which all rows share.
func labelsFor(task contract.TaskType, levels []float64) ([]spec.Label, error) {
	switch {
	case task != contract.Classification:
		return []spec.Label{{Name: "all", Value: "0"}}, nil
	case len(levels) == 0:
		return nil, ErrNoClasses
	case len(levels) == 1:
		return nil, fmt.Errorf("it has only one class, and %w; for one class, add --set solver.plugin=one-class",
			ErrNoClasses)
	}
	labels := make([]spec.Label, len(levels))
	for i, y := range levels {
		labels[i].Name = strconv.FormatFloat(y, 'f', -1, 64)
	}
	return labels, nil
}

func asPoints(rows [][]float32) []contract.Point {
	points := make([]contract.Point, len(rows))
	for i, row := range rows {
		points[i].Vector = row
	}
	return points
}

// predict fills in the predictions.
func (f *Fitted) predict(ctx context.Context, c *machine.Classifier, rows [][]float32, levels []float64) error {
	for batch := range slices.Chunk(rows, vectorBatchSize) {
		predictions, err := c.Classify(ctx, asPoints(batch))
		if err != nil {
			return err
		}
		for _, p := range predictions {
			f.Predictions = append(f.Predictions, VectorPrediction{
				Prediction: predictedTarget(f.Type, p, levels),
				Decision:   p.Decision,
				Variance:   p.Variance,
			})
		}
	}
	return nil
}

func predictedTarget(task contract.TaskType, p machine.Prediction, levels []float64) float64 {
	switch {
	case task == contract.Classification:
		return levels[p.Label]
	case task == contract.OneClass && p.Label == contract.Outside:
		return -1
	case task == contract.OneClass:
		return 1
	}
	return p.Decision
}

// score fills in the metrics, from the predictions and the true targets.
func (f *Fitted) score(targets, levels []float64) {
	gold := make([]float64, len(targets))
	decisions := make([]float64, len(targets))
	right := 0
	for i, p := range f.Predictions {
		gold[i] = targets[i]
		decisions[i] = p.Decision
		answer := p.Prediction
		if f.Type == contract.OneClass {
			gold[i] = membership(gold[i])
			answer = membership(answer)
		} else if f.Type == contract.Regression && levels != nil {
			answer = levels[linalg.Nearest(levels, answer)]
		}
		if answer == gold[i] {
			right++
		}
	}

	f.Metrics = map[string]float64{}
	if f.Type != contract.Classification {
		f.Metrics = stats.Task{Type: f.Type, Gold: gold}.Metrics(decisions)
	}
	if f.Type == contract.Regression {
		f.Metrics["mse"] = math.Pow(floats.Distance(decisions, gold, 2), 2) / float64(len(gold))
	}
	if f.Type != contract.Regression || levels != nil {
		accuracy := float64(right) / float64(len(gold))
		f.Accuracy = &accuracy
		f.Metrics["accuracy"] = accuracy
	}
}

// membership returns 1 for a member of the one class, and otherwise 0. As in LIBSVM, a positive target is a member.
func membership(target float64) float64 {
	if target > 0 {
		return 1
	}
	return 0
}
