package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/langkern/langkern/core/dataset"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/spec"
	"github.com/langkern/langkern/internal/hub"
)

// readData reads the sources that runs will use.
func (p *Plan) readData(ctx context.Context) error {
	for _, source := range p.Spec.Sources() {
		if source.Key == spec.TrainKey && p.Spec.Seeds.FewShot == 0 {
			continue
		}
		data, err := p.inputs.data(source, p.Spec.Task, func() (*dataset.Data, error) { return p.read(ctx, source) })
		if err != nil {
			return err
		}
		p.Data[source.Key] = data
	}
	if err := p.readPools(ctx); err != nil {
		return err
	}
	p.holdOut()
	return errors.Join(p.checkEval(), p.checkTrain(), p.takeFirstTexts(), p.checkGivenSeeds(), p.checkPools())
}

func (p *Plan) read(ctx context.Context, source spec.Source) (*dataset.Data, error) {
	labels, err := p.Spec.Task.LabelSet()
	if err != nil {
		return nil, err
	}
	if source.Key == spec.FirstKey {
		labels = nil
	}
	reader := dataset.Reader{Open: spec.OpenFile, Getenv: p.runner.Getenv, Progress: p.runner.Downloading}
	data, err := reader.Read(ctx, *source.Source, labels)
	switch {
	case err == nil || ctx.Err() != nil || errors.Is(err, hub.ErrUnreachable):
		return data, err
	case source.File != "":
		return nil, p.document.Errorf(source.Key+".file", "%v", err)
	}
	return nil, p.document.Errorf(source.Key+".dataset", "%v", err)
}

func (p *Plan) checkEval() error {
	data := p.Data[spec.EvalKey]
	if data != nil && p.Spec.Task.Type == plugin.OneClass && slices.Min(data.Values) == slices.Max(data.Values) {
		return p.document.Errorf(spec.EvalKey, "%s needs rows labelled %s, and rows labelled otherwise", data.Name,
			p.task.Labels[0])
	}
	return nil
}

// checkTrain checks that task.train has enough rows of each label, without those that are held out.
func (p *Plan) checkTrain() error {
	data := p.Data[spec.TrainKey]
	if data == nil {
		return nil
	}
	counts := p.rowsByLabel(data, p.usableRows(spec.TrainKey, data))
	label := slices.IndexFunc(counts, func(n int) bool { return n < p.Spec.Seeds.FewShot })
	if label < 0 {
		return nil
	}
	message := fmt.Sprintf("%s has only %d rows labelled %s", data.Name, counts[label], p.task.Labels[label])
	if shared := p.shared[spec.TrainKey]; shared > 0 {
		message += fmt.Sprintf(", once the %d that are also in task.eval are left out; "+
			"a run may not learn from the evaluation rows", shared)
	}
	return p.document.Errorf("seeds.few_shot", "%s", message)
}

// takeFirstTexts gives the prior the texts that pairs begin with.
func (p *Plan) takeFirstTexts() error {
	data := p.Data[spec.FirstKey]
	if data == nil {
		return nil
	}
	type key struct{ firstTexts *dataset.Data }
	firsts, _ := once(p.inputs, key{data}, func() (*dataset.Data, error) {
		firsts := &dataset.Data{}
		for _, item := range data.Items {
			firsts.Items = append(firsts.Items, plugin.Item{Text: item.Text})
		}
		return firsts, nil
	})
	for _, i := range p.usableRows(spec.FirstKey, firsts) {
		p.task.Prior.FirstTexts = append(p.task.Prior.FirstTexts, firsts.Items[i].Text)
	}
	if len(p.task.Prior.FirstTexts) == 0 {
		return p.document.Errorf(spec.FirstKey, "%s", onlyEvaluationRows)
	}
	return nil
}
