package runner

// This file writes a run's classifier.

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/machine"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/spec"
	"github.com/langkern/langkern/core/svg"
	"github.com/langkern/langkern/core/trace"
	"github.com/langkern/langkern/internal/trust"
)

// save writes the classifier and its support vectors.
func (r *run) save(
	ctx context.Context, w *workbench, final *machine.Fit, blend *machine.Blend, classifier *machine.Classifier,
) error {
	r.recordFit(final)
	model, err := machine.NewModel(r.task, w.features, classifier)
	if err != nil {
		return err
	}
	model.Training, err = machine.NewTraining(w.solver, w.settings, final, classifier)
	if err != nil {
		return err
	}
	model.Training.Blend = blend
	if data := cmp.Or(r.Data[spec.EvalKey], r.Data[spec.TrainKey]); data != nil {
		model.Columns = data.Columns
	}
	if err := r.markPrivate(ctx, model, w.seeds, final.Examples); err != nil {
		return err
	}
	if err := model.AddChecks(ctx, w.features, classifier); err != nil {
		return err
	}
	for _, choice := range model.Choices() {
		choice.Options = r.inputs.asNamed(choice.Options)
	}
	if !r.runner.Host.Replays() {
		// The run has used these already, so its model needs no further trust on this machine.
		trust.Approve(trust.OfModel(ctx, model, r.session), r.runner.Getenv)
	}

	public, private := model.Split()
	if private != nil {
		if err := r.folder.WriteJSON(result.PrivateFile, private); err != nil {
			return err
		}
	}
	labels := trace.LabelsMetadata(r.task.Labels)
	return errors.Join(
		r.folder.WriteJSON(result.ModelFile, public),
		result.WriteTable(r.folder, result.SupportFile, trace.SupportOf(final, r.task.Labels), labels))
}

// recordFit copies the final fit's figures to the run's entry.
func (r *run) recordFit(final *machine.Fit) {
	stats := final.Stats()
	r.Kernel = r.kernels[final.Kernel].Chosen
	r.Entropy = stats.Entropy
	r.Examples = stats.Examples
	r.SupportVectors = stats.Support
	r.C = stats.C
	if !math.IsNaN(final.HeldOut) {
		r.HeldOut = new(final.HeldOut) // a pointer into the fit would keep it for the whole sweep
	}
	if stats.Stop != plugin.StopConverged {
		r.note("the solver's final fit ended as %s, not converged", stats.Stop)
	}
}

// markPrivate marks the texts that are the user's rows, or were written from them. A mixture does not
// say which part made a proposal, and an edit of a row is still that row, so all proposals count.
func (r *run) markPrivate(ctx context.Context, model *machine.Model, seeds, examples []machine.Example) error {
	if r.spec.ShareRows {
		return nil
	}
	firstTexts := len(r.task.Prior.FirstTexts) > 0
	proposedRows := slices.ContainsFunc(r.session.Components(), func(c *host.Component) bool {
		return c.Kind == plugin.KindProposer && c.Revision().LabelledRows+c.Revision().UnlabelledRows > 0
	})
	private := map[plugin.Item]bool{}
	for _, e := range slices.Concat(seeds, examples) {
		proposed := e.Source == svg.SourceProposal && (proposedRows || firstTexts)
		if proposed || (e.Source == svg.SourceGenerated && firstTexts) {
			private[e.Item] = true
		}
	}
	model.MarkPrivate(private)
	if !firstTexts || len(model.Kernel.State) == 0 {
		return nil
	}
	var err error
	model.PrivateKernel, err = r.kernelKeepsTexts(ctx, model.Kernel, seeds)
	return err
}

// kernelKeepsTexts reports whether a kernel's fitted state depends on the seeds' texts, as a
// vocabulary does, and not only on their vectors.
func (r *run) kernelKeepsTexts(ctx context.Context, fitted host.Choice, seeds []machine.Example) (bool, error) {
	kernel, err := r.session.Ready(ctx, plugin.KindKernel, host.Choice{Plugin: fitted.Plugin, Options: fitted.Options})
	if err != nil {
		return false, err
	}
	points := make([]plugin.Point, len(seeds))
	for i, e := range seeds {
		points[i] = plugin.Point{Item: plugin.Item{Text: "one text", Text2: "another"}, Vector: e.Vector}
	}
	state, err := kernel.Fit(ctx, points)
	return !bytes.Equal(state, fitted.State), err
}
