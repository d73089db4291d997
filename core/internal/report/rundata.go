package report

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/langkern/langkern/core/internal/analysis"
	"github.com/langkern/langkern/core/internal/store"
)

// runData is what a finished run's figures and its table of sentences are made from.
type runData struct {
	store.Run
	// Figures is empty for a run that has no figures.json.
	store.Figures
	labels  []string
	trace   []store.TraceRow
	support []store.SupportRow
	answers []analysis.Answer
}

// readRunData reads a run's files from a result folder. Its error names every file that could not be read.
func readRunData(resultFolder store.Folder, r store.Run) (*runData, error) {
	f := resultFolder.In(r.Dir)
	trace, traceErr := store.ReadTable[store.TraceRow](f, store.TraceFile)
	support, supportErr := store.ReadTable[store.SupportRow](f, store.SupportFile)
	predictions, predictionsErr := store.ReadTable[store.PredictionRow](f, store.PredictionsFile)
	figures, figuresErr := store.Read[store.Figures](f, store.FiguresFile)
	if errors.Is(figuresErr, fs.ErrNotExist) {
		figures, figuresErr = &store.Figures{}, nil
	}
	if err := errors.Join(traceErr, supportErr, predictionsErr, figuresErr); err != nil {
		return nil, err
	}
	return &runData{
		Run:     r,
		Figures: *figures,
		labels:  support.Labels,
		trace:   slices.DeleteFunc(trace.Rows, store.TraceRow.IsQuestion),
		support: support.Rows,
		answers: analysis.AnswersOf(predictions),
	}, nil
}

// figures returns all the figures for which the run has data.
func (r *runData) figures() []figure {
	var figures []figure
	if len(r.Plane.Points) > 0 {
		figures = append(figures, r.weightsFigure(), r.planeFigure())
	}
	if len(r.Curve) > 1 {
		figures = append(figures, r.learningCurveFigure())
	}
	if len(r.trace) > 0 {
		figures = append(figures, r.reasonsFigure(), r.acceptanceFigure())
		figures = append(figures, r.stepFigures()...)
	}
	if len(r.Agreement) > 1 {
		figures = append(figures, r.agreementFigure())
	}
	if len(r.answers) > 0 {
		figures = append(figures, r.confusionFigure())
	}
	return figures
}

// supportTable lists the support vectors, with the largest α first.
func (r *runData) supportTable() Table {
	t := Table{Name: "support", Title: "Support sentences"}
	t.Header = []string{"label", "alpha", "margin", "source", "text", "text2"}
	for _, s := range r.support {
		t.Rows = append(t.Rows, []Cell{
			textCell(s.Label),
			numberCell("%.3g", &s.Alpha),
			numberCell("%.2f", &s.Margin),
			textCell(s.Source),
			textCell(s.Text),
			textCell(store.OrEmpty(s.Text2)),
		})
	}
	return t
}
