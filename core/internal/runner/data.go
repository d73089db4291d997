package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/dataset"
	"github.com/langkern/langkern/internal/hub"
)

// readData reads the sources that the plan's runs will use. It then checks that each still has enough rows once the
// evaluation texts are left out.
func readData(ctx context.Context, p *Plan) error {
	var err error
	p.Data, err = readSources(ctx, p)
	if err != nil {
		return err
	}
	p.pools, err = readPools(ctx, p)
	if err != nil {
		return err
	}
	p.overlap = newOverlap(p.Data[spec.EvalKey], p.inputs)

	d := dataChecker{spec: p.Spec, document: p.document, labels: p.task.Labels, overlap: p.overlap}
	firstTexts, firstTextsErr := d.firstTexts(p.Data[spec.FirstKey])
	p.task.Prior.FirstTexts = append(p.task.Prior.FirstTexts, firstTexts...)
	var rowsErr error
	p.rows, rowsErr = d.unlabelledRows(p.Data[spec.UnlabelledKey])
	p.showRowsToWriter()
	return errors.Join(
		rowsErr,
		d.checkEval(p.Data[spec.EvalKey]),
		d.checkTrain(p.Data[spec.TrainKey]),
		firstTextsErr,
		d.checkGivenSeeds(),
		d.checkPools(p.pools),
	)
}

func readSources(ctx context.Context, p *Plan) (map[string]*dataset.Data, error) {
	byKey := map[string]*dataset.Data{}
	for _, source := range p.Spec.Sources() {
		if source.Key == spec.TrainKey && p.Spec.Seeds.FewShot == 0 {
			continue // Only few-shot seeds come from there.
		}
		data, err := p.inputs.data(source, p.Spec.Task, func() (*dataset.Data, error) {
			return readSource(ctx, p, source)
		})
		if err != nil {
			return nil, err
		}
		byKey[source.Key] = data
	}
	return byKey, nil
}

func readSource(ctx context.Context, p *Plan, source spec.Source) (*dataset.Data, error) {
	labels, err := p.Spec.Task.LabelSet()
	if err != nil {
		return nil, err
	}
	if source.Key == spec.FirstKey {
		labels = nil // A pair's first text has no label.
	}

	reader := dataset.Reader{Open: spec.OpenFile, Getenv: p.runner.Getenv, Progress: p.runner.Downloading}
	var data *dataset.Data
	if source.Key == spec.UnlabelledKey {
		data, err = reader.ReadSample(ctx, *source.Source, spec.UsualSample)
	} else {
		data, err = reader.Read(ctx, *source.Source, labels)
	}
	if err == nil || ctx.Err() != nil || errors.Is(err, hub.ErrUnreachable) {
		return data, err
	}
	// Any other error is a mistake in the spec or in its file.
	key := source.Key + ".dataset"
	if source.File != "" {
		key = source.Key + ".file"
	}
	return nil, p.document.Errorf(key, "%v", err)
}

// dataChecker checks that a spec's data has the rows that a run needs.
type dataChecker struct {
	spec     spec.Spec
	document *spec.Document
	labels   []string
	overlap  overlap
}

// onlyEvaluationRows is the message for a source that has nothing left to learn from.
const onlyEvaluationRows = "these are the evaluation rows, which a run may not learn from; " +
	"use other texts, or score on other rows"

// checkEval checks that a one-class task is scored on rows from both inside and outside its class.
func (d dataChecker) checkEval(data *dataset.Data) error {
	if data == nil || d.spec.Task.Type != contract.OneClass || !allEqual(data.Values) {
		return nil
	}
	return d.document.Errorf(spec.EvalKey, "%s needs rows labelled %s, and rows labelled otherwise",
		data.Name, d.labels[0])
}

func allEqual(values []float64) bool {
	return slices.Min(values) == slices.Max(values)
}

// checkTrain checks that task.train has enough rows of each label for the few-shot seeds.
func (d dataChecker) checkTrain(data *dataset.Data) error {
	if data == nil {
		return nil
	}
	counts := d.countByLabel(data, d.overlap.usableRows(spec.TrainKey, data))
	label := slices.IndexFunc(counts, func(n int) bool { return n < d.spec.Seeds.FewShot })
	if label < 0 {
		return nil
	}
	message := fmt.Sprintf("%s has only %d rows labelled %s", data.Name, counts[label], d.labels[label])
	if shared := d.overlap.shared[spec.TrainKey]; shared > 0 {
		message += fmt.Sprintf(", once the %d that are also in task.eval are left out; "+
			"a run may not learn from the evaluation rows", shared)
	}
	return d.document.Errorf("seeds.few_shot", "%s", message)
}

// firstTexts returns the texts of seeds.first.from that generated pairs may begin with.
func (d dataChecker) firstTexts(data *dataset.Data) ([]string, error) {
	if data == nil {
		return nil, nil
	}
	firsts := d.overlap.inputs.firstTextsOf(data)
	var texts []string
	for _, i := range d.overlap.usableRows(spec.FirstKey, firsts) {
		texts = append(texts, firsts.Items[i].Text)
	}
	if len(texts) == 0 {
		return nil, d.document.Errorf(spec.FirstKey, "%s", onlyEvaluationRows)
	}
	return texts, nil
}

// checkGivenSeeds refuses a label whose only seeds are evaluation texts.
func (d dataChecker) checkGivenSeeds() error {
	seeds := d.spec.Seeds
	for _, label := range d.labels {
		usable := seeds.PerClass + seeds.FewShot
		for _, text := range seeds.Texts[label] {
			if d.overlap.evalTexts.has(text.Item()) {
				d.overlap.shared["seeds.texts"]++
			} else {
				usable++
			}
		}
		if usable == 0 {
			return d.document.Errorf("seeds.texts."+label, "each of these is also in task.eval, "+
				"and a run may not learn from the evaluation rows; give other seeds, or score on other rows")
		}
	}
	return nil
}

// checkPools refuses a pool that has only evaluation texts, either in all or for some label.
func (d dataChecker) checkPools(pools []pool) error {
	if !d.spec.Chain.Runs() {
		return nil
	}
	for _, pool := range pools {
		rows := d.overlap.usableRows(pool.key, pool.data)
		if len(rows) == 0 {
			return d.document.Errorf(pool.key, "%s", onlyEvaluationRows)
		}
		if pool.source.Label == "" {
			continue
		}
		if label := slices.Index(d.countByLabel(pool.data, rows), 0); label >= 0 {
			return d.document.Errorf(pool.key, "for the label %s, %s", d.labels[label], onlyEvaluationRows)
		}
	}
	return nil
}

// countByLabel counts how many of some rows have each of the task's labels.
func (d dataChecker) countByLabel(data *dataset.Data, rows []int) []int {
	counts := make([]int, len(d.labels))
	for _, i := range rows {
		if label := data.Labels[i]; label != contract.Outside {
			counts[label]++
		}
	}
	return counts
}
