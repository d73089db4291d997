package runner

import (
	"context"
	"errors"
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
		if err == nil {
			err = p.accept(source.Key, data)
		}
		if err != nil {
			return err
		}
		p.Data[source.Key] = data
	}
	return nil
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

// accept checks that data can serve its purpose.
func (p *Plan) accept(key string, data *dataset.Data) error {
	switch key {
	case spec.EvalKey:
		if p.Spec.Task.Type == plugin.OneClass && slices.Min(data.Values) == slices.Max(data.Values) {
			return p.document.Errorf(key, "%s needs rows labelled %s, and rows labelled otherwise", data.Name, p.task.Labels[0])
		}
	case spec.TrainKey:
		rows := make([]int, len(p.task.Labels))
		for _, label := range data.Labels {
			if label != plugin.Outside {
				rows[label]++
			}
		}
		if label := slices.IndexFunc(rows, func(n int) bool { return n < p.Spec.Seeds.FewShot }); label >= 0 {
			return p.document.Errorf("seeds.few_shot", "%s has only %d rows labelled %s", data.Name, rows[label], p.task.Labels[label])
		}
	case spec.FirstKey:
		if scored := p.Data[spec.EvalKey]; scored != nil && scored.SHA256 == data.SHA256 && overlap(*p.Spec.Task.Eval, *p.Spec.Seeds.First.From) {
			return p.document.Errorf(key, "these are the evaluation rows, which a run may not learn from")
		}
		for _, item := range data.Items {
			p.task.Prior.FirstTexts = append(p.task.Prior.FirstTexts, item.Text)
		}
	}
	return nil
}

// overlap reports whether two sources take some of the same rows of one file.
func overlap(a, b dataset.Source) bool {
	before := func(a, b dataset.Source) bool { return a.Limit > 0 && a.Skip+a.Limit <= b.Skip }
	return !before(a, b) && !before(b, a)
}
