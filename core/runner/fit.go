package runner

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/core/dataset"
	"github.com/langkern/langkern/core/eval"
	"github.com/langkern/langkern/core/machine"
	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/spec"
)

const (
	// maxClasses is the most different targets that can be classes.
	maxClasses = 1000
	// fitItems is how many vectors are classified at once.
	fitItems = 1024
)

// ErrNoClasses says that the targets of some vectors cannot be classes.
var ErrNoClasses = fmt.Errorf("classification needs targets that are from 2 to %d different whole numbers", maxClasses)

// Fitted is what a kernel and a solver alone made of some vectors.
type Fitted struct {
	Type     plugin.TaskType `json:"type"`
	Rows     int             `json:"rows"`
	TestRows int             `json:"test_rows"`
	C        float64         `json:"c"`
	Kernel   map[string]any  `json:"kernel,omitempty"`
	HeldOut  *float64        `json:"held_out,omitempty"`
	// Objective is summed over the problems, if there are several.
	Objective      float64     `json:"objective"`
	SupportVectors int         `json:"support_vectors"`
	Stop           plugin.Stop `json:"stop"`
	// Accuracy is nil in a regression whose targets are not whole numbers.
	Accuracy *float64           `json:"accuracy"`
	Metrics  map[string]float64 `json:"metrics"`
	// Seconds leaves out reading and testing.
	Seconds float64 `json:"seconds"`

	Predictions []VectorPrediction `json:"-"`
}

// VectorPrediction is the answer for one vector.
type VectorPrediction struct {
	// Prediction is a target as the file spells it, a regression's value, or ±1 for one class.
	Prediction float64  `json:"prediction"`
	Decision   float64  `json:"decision"`
	Variance   *float64 `json:"variance,omitempty"`
}

// Fit fits a spec from [spec.Machine] to train, and scores it on test.
func (r *Runner) Fit(ctx context.Context, d *spec.Document, train, test *dataset.Vectors) (*Fitted, error) {
	p := &Plan{Spec: d.Spec, runner: r, document: d}
	traits, err := p.resolve(ctx)
	if err != nil {
		return nil, err
	}
	levels, err := p.adopt(train.Targets, traits["solver"])
	if err == nil {
		err = p.checkSolver(ctx, traits["solver"])
	}
	if err != nil {
		return nil, err
	}
	if err := p.fitWorkload(float64(len(train.Rows)), len(train.Rows[0])).Check(); err != nil {
		return nil, &spec.Error{Message: err.Error()}
	}

	began := time.Now()
	session := p.session()
	defer session.Close(ctx)
	settings := p.Spec.Settings()
	settings.Uncalibrated = true
	b, placed, err := p.newBench(ctx, session, settings, asPoints(train.Rows))
	if err != nil {
		return nil, err
	}
	examples := make([]machine.Example, len(placed))
	for i := range examples {
		if examples[i] = (machine.Example{Point: placed[i], Value: &train.Targets[i]}); settings.Type == plugin.Classification {
			examples[i].Label, _ = slices.BinarySearch(levels, train.Targets[i])
		}
	}
	learner, err := b.learn(ctx, examples)
	if err != nil {
		return nil, err
	}
	f, stats := learner.Fit(), learner.Fit().Stats()
	out := &Fitted{
		Type: settings.Type, Rows: len(train.Rows), TestRows: len(test.Rows), C: f.C, Kernel: p.kernels[f.Kernel].Chosen,
		Objective: stats.Objective, SupportVectors: stats.Support, Stop: stats.Stop, Seconds: time.Since(began).Seconds(),
	}
	if !math.IsNaN(f.HeldOut) {
		out.HeldOut = &f.HeldOut
	}
	classifier, err := b.classifier(ctx, f)
	if err != nil {
		return nil, err
	}
	return out, out.test(ctx, classifier, test, levels)
}

func asPoints(rows [][]float32) []plugin.Point {
	points := make([]plugin.Point, len(rows))
	for i, row := range rows {
		points[i].Vector = row
	}
	return points
}

// adopt makes the plan's task that of some targets, and returns their different values in order, or
// nil if they cannot be classes. Unless it is set, the type is the first that the solver serves and
// the targets allow.
func (p *Plan) adopt(targets []float64, solver plugin.Traits) ([]float64, error) {
	levels, t := slices.Compact(slices.Sorted(slices.Values(targets))), &p.Spec.Task
	if len(levels) > maxClasses || slices.ContainsFunc(levels, func(y float64) bool { return y != math.Trunc(y) }) {
		levels = nil
	}
	for _, task := range []plugin.TaskType{plugin.Classification, plugin.Regression, plugin.OneClass} {
		if t.Type == "" && solver.Serves(task) && (task != plugin.Classification || levels != nil) {
			t.Type = task
		}
	}
	switch t.Type = cmp.Or(t.Type, plugin.Regression); {
	case t.Type != plugin.Classification:
		t.Labels = []spec.Label{{Name: "all", Value: "0"}}
	case len(levels) == 1:
		return nil, fmt.Errorf("it has only one class, and %w; for one class, add --set solver.plugin=one-class",
			ErrNoClasses)
	case len(levels) == 0:
		return nil, ErrNoClasses
	default:
		for _, y := range levels {
			t.Labels = append(t.Labels, spec.Label{Name: strconv.FormatFloat(y, 'f', -1, 64)})
		}
	}
	p.document.Spec.Task = *t
	return levels, p.document.CheckClassWeights()
}

func (f *Fitted) test(ctx context.Context, c *machine.Classifier, test *dataset.Vectors, levels []float64) error {
	var decisions []float64
	for rows := range slices.Chunk(test.Rows, fitItems) {
		verdicts, err := c.Classify(ctx, asPoints(rows))
		if err != nil {
			return err
		}
		for _, v := range verdicts {
			p := VectorPrediction{Prediction: v.Decision, Decision: v.Decision, Variance: v.Variance}
			switch f.Type {
			case plugin.Classification:
				p.Prediction = levels[v.Label]
			case plugin.OneClass:
				p.Prediction = map[bool]float64{true: -1, false: 1}[v.Label == plugin.Outside]
			}
			f.Predictions, decisions = append(f.Predictions, p), append(decisions, v.Decision)
		}
	}

	gold, right := slices.Clone(test.Targets), 0.0
	for i, p := range f.Predictions {
		switch {
		case f.Type == plugin.OneClass: // as in LIBSVM, a positive target marks a member
			gold[i], p.Prediction = map[bool]float64{true: 1}[gold[i] > 0], max(0, p.Prediction)
		case f.Type == plugin.Regression && levels != nil:
			p.Prediction = levels[numeric.Nearest(levels, p.Prediction)]
		}
		if p.Prediction == gold[i] {
			right++
		}
	}
	if f.Metrics = map[string]float64{}; f.Type != plugin.Classification {
		f.Metrics = eval.Task{Type: f.Type, Gold: gold}.Metrics(decisions)
	}
	if f.Type == plugin.Regression {
		f.Metrics["mse"] = math.Pow(floats.Distance(decisions, gold, 2), 2) / float64(len(gold))
	}
	if f.Type != plugin.Regression || levels != nil {
		f.Accuracy, f.Metrics["accuracy"] = new(right/float64(len(gold))), right/float64(len(gold))
	}
	return nil
}
