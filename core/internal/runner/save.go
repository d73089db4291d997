package runner

import (
	"bytes"
	"context"
	"math"
	"slices"

	"github.com/langkern/langkern/core/internal/chain"
	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/core/internal/trust"
	"github.com/langkern/langkern/internal/contract"
)

// recordFit copies the final fit's figures to the run's entry.
func recordFit(j *journal, fit *machine.Fit, kernels []spec.KernelChoice) {
	stats := fit.Stats()
	j.entry.Kernel = kernels[fit.Kernel].Chosen
	j.entry.Entropy = stats.Entropy
	j.entry.Examples = stats.Examples
	j.entry.SupportVectors = stats.Support
	j.entry.C = stats.C
	j.entry.HeldOut = crossValidatedScore(fit)
	if stats.Stop != contract.StopConverged {
		j.note("the solver's final fit ended as %s, not converged", stats.Stop)
	}
}

// crossValidatedScore returns a fit's cross-validated score, or nil if it has none. It returns a copy, because a
// pointer into the fit would keep all of it in memory until the sweep ends.
func crossValidatedScore(fit *machine.Fit) *float64 {
	if math.IsNaN(fit.HeldOut) {
		return nil
	}
	return new(fit.HeldOut)
}

// modelSaver writes a run's classifier.
type modelSaver struct {
	used    *components
	trainer *chain.Trainer
	folder  store.Folder
}

// save writes the model and the table of its support vectors.
func (s modelSaver) save(ctx context.Context, final finalClassifier) error {
	model, err := s.newModel(ctx, final)
	if err != nil {
		return err
	}
	if runner := s.used.plan.runner; !runner.Host.Replays() {
		// The run has already used the model's commands and services, so they need no further trust on this machine.
		trust.Approve(trust.OfModel(ctx, model, s.used.session), runner.Getenv)
	}

	if err := store.WriteModel(s.folder, model); err != nil {
		return err
	}
	labels := s.used.plan.task.Labels
	support := store.SupportOf(final.fit, labels)
	return store.WriteTable(s.folder, store.SupportFile, support, store.LabelsMetadata(labels))
}

func (s modelSaver) newModel(ctx context.Context, final finalClassifier) (*machine.Model, error) {
	p, trainer := s.used.plan, s.trainer
	model, err := machine.NewModel(p.task, trainer.Features, final.classifier)
	if err != nil {
		return nil, err
	}
	model.Columns = p.columns()
	model.Spellings = p.Spec.Task.Spellings()
	model.Confidence = final.confidence
	model.Training, err = machine.NewTraining(trainer.SolverInstance, trainer.Settings, final.fit, final.classifier)
	if err != nil {
		return nil, err
	}
	model.Training.Blend = final.blend
	answered := map[contract.Item]bool{}
	for _, e := range final.trueRows(trainer.Seeds) {
		answered[e.Item] = true
	}
	model.MarkAnswered(answered)

	if !p.Spec.ShareRows {
		if err := s.markPrivate(ctx, model, final.fit.Examples); err != nil {
			return nil, err
		}
	}
	if err := model.AddChecks(ctx, trainer.Features, final.classifier); err != nil {
		return nil, err
	}
	for _, choice := range model.Choices() {
		choice.Options = p.inputs.withOriginalPaths(choice.Options)
	}
	return model, nil
}

// markPrivate marks the texts that are the user's own rows, or were written from them.
//
// If a proposer reads the user's rows, all proposals count as private. A mixture does not say which of its parts made
// a proposal, and an edit of a row is still that row.
func (s modelSaver) markPrivate(ctx context.Context, model *machine.Model, examples []machine.Example) error {
	// With seeds.first.from, every pair that is written begins with one of the user's rows.
	// A writer that is shown rows may copy them.
	seedsShowRows := len(s.used.plan.task.Prior.FirstTexts) > 0 || s.used.plan.writerSeesRows
	isPrivateSource := map[string]bool{
		chain.SourceGenerated: seedsShowRows,
		chain.SourceProposal:  seedsShowRows || s.proposerReadsRows(),
	}
	private := map[contract.Item]bool{}
	for _, e := range slices.Concat(s.trainer.Seeds, examples) {
		if isPrivateSource[e.Source] || chain.IsRow(e.Source) {
			private[e.Item] = true
		}
	}
	model.MarkPrivate(private)

	// The kernel was fitted to the seeds, so its state is private only if they are.
	if !seedsShowRows || len(model.Kernel.State) == 0 {
		return nil
	}
	var err error
	model.PrivateKernel, err = s.kernelKeepsTexts(ctx, model.Kernel)
	return err
}

func (s modelSaver) proposerReadsRows() bool {
	for _, c := range s.used.session.Components() {
		loaded := c.Revision()
		if c.Kind == contract.KindProposer && loaded.LabelledRows+loaded.UnlabelledRows > 0 {
			return true
		}
	}
	return false
}

// kernelKeepsTexts reports whether a kernel's fitted state depends on the seeds' texts, as a vocabulary does, and not
// only on their vectors. It finds out by fitting the kernel again with other texts.
func (s modelSaver) kernelKeepsTexts(ctx context.Context, fitted component.Choice) (bool, error) {
	kernel, err := s.used.session.OpenKernel(ctx, component.Choice{Plugin: fitted.Plugin, Options: fitted.Options})
	if err != nil {
		return false, err
	}
	otherText := contract.Item{Text: "one text", Text2: "another"}
	points := make([]contract.Point, len(s.trainer.Seeds))
	for i, seed := range s.trainer.Seeds {
		points[i] = contract.Point{Item: otherText, Vector: seed.Vector}
	}
	state, err := kernel.Fit(ctx, points)
	return !bytes.Equal(state, fitted.State), err
}
