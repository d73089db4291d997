package runner

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/langkern/langkern/core/internal/chain"
	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/core/internal/host"
	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/internal/contract"
)

// batchSize is how many texts a writer or a proposer is asked for at once. It changes speed, and never results.
const batchSize = 64

// components are those that a run has loaded. Their methods put them in the form that the method takes.
type components struct {
	plan    *Plan
	session *host.Session
	// byKey has the components by their keys in the spec. It leaves out those that are nested in another.
	byKey map[string]*host.Component
}

// loadComponents opens and loads what a run needs, and no more. A run without chains loads no proposer, and one
// that writes nothing loads no writer.
func loadComponents(ctx context.Context, p *Plan, session *host.Session) (*components, error) {
	c := &components{plan: p, session: session, byKey: map[string]*host.Component{}}
	if err := c.openAllButModels(ctx); err != nil {
		return nil, err
	}
	if err := c.openModels(ctx); err != nil {
		return nil, err
	}
	failed, err := session.Load(ctx)
	for key, opened := range c.byKey {
		if opened == failed {
			return nil, p.document.LocateError(key, err)
		}
	}
	return c, err
}

func (c *components) openAllButModels(ctx context.Context) error {
	s := c.plan.Spec
	return s.EachComponent(func(key string, kind contract.Kind, written *spec.Component) error {
		if kind == contract.KindModel || kind == contract.KindProposer && !s.Chain.Runs() {
			return nil
		}
		opened, err := c.session.Open(ctx, kind, c.plan.inputs.choice(kind, written))
		if err != nil {
			return c.plan.document.LocateError(key, err)
		}
		c.byKey[key] = opened
		return nil
	})
}

// openModels opens the models that the core calls itself. The proposer has already opened those that it calls.
func (c *components) openModels(ctx context.Context) error {
	s := c.plan.Spec
	var names []string
	if s.Seeds.PerClass > 0 {
		names = append(names, s.Seeds.Model)
	}
	if c.plan.resolved.needsSeedScorer(s) {
		names = append(names, s.Seeds.ScoredBy())
	}
	for _, name := range names {
		if _, err := c.session.Model(ctx, name); err != nil {
			return err
		}
	}
	for name, model := range c.session.OpenModels() {
		c.byKey[modelKeyPrefix+name] = model
	}
	return nil
}

// verify tries out the services that will be asked to score text, before anything is spent on them. It also checks
// that the files which the plugins have read are still those that the run's ID was made from.
func (c *components) verify(ctx context.Context) error {
	p := c.plan
	for _, key := range slices.Sorted(maps.Keys(c.byKey)) {
		opened := c.byKey[key]
		if opened.Kind != contract.KindModel || !p.resolved.needsScores(p.Spec) {
			continue
		}
		if err := opened.AsModel().Probe(ctx); err != nil {
			return p.document.LocateError(key, err)
		}
	}
	return p.inputs.checkUnchanged(p.Spec)
}

func (c *components) model(name string) component.Model {
	return c.byKey[modelKeyPrefix+name].AsModel()
}

// featureBlocks returns the features' embedders, with what is to be done to their vectors.
func (c *components) featureBlocks() []machine.Block {
	var blocks []machine.Block
	for i, feature := range c.plan.Spec.Features {
		blocks = append(blocks, machine.Block{
			Embedder:         c.byKey[spec.FeatureKey(i)].AsEmbedder(),
			Standardize:      machine.Standardize(feature.Standardize),
			FeatureTransform: machine.FeatureTransform{Pair: feature.Pair, Weight: cmp.Or(feature.Weight, 1)},
		})
	}
	return blocks
}

// seedWriter returns what generates the seeds. It may be called only if seeds.per_class is above 0.
func (c *components) seedWriter() chain.Writer {
	seeds, task := c.plan.Spec.Seeds, c.plan.task
	return chain.Writer{
		Model:    c.model(seeds.Model),
		Prior:    task.Prior,
		PerClass: seeds.PerClass,
		Pair:     task.Pair,
		List:     seeds.Format == spec.FormatList,
		Batch:    batchSize,
		IsEcho:   c.plan.echoScreen(),
	}
}

// echoScreen returns the test for a generated text that only repeats its label, or nil if the spec wants none.
func (p *Plan) echoScreen() func(text string, label int) bool {
	if !p.Spec.Seeds.ScreenEchoes {
		return nil
	}
	return func(text string, label int) bool {
		return chain.IsEcho(text, p.Spec.Task.Labels[label].Name)
	}
}

// proposedEchoScreen is like echoScreen, for proposals. Only those that are drawn from the seed prompts are screened.
func (p *Plan) proposedEchoScreen() func(text string, label int) bool {
	if traits := p.resolved.proposer; traits.Q != contract.QPrior || traits.OwnPrior {
		return nil
	}
	return p.echoScreen()
}

// chainConfig returns the part of the chains' config that a real run and a dry run share.
func (c *components) chainConfig() chain.Config {
	s, task := c.plan.Spec, c.plan.task
	config := chain.Config{
		Options:        s.Chain,
		Classes:        len(task.Labels),
		Pair:           task.Pair,
		Classification: s.Task.Type == contract.Classification,
		Batch:          batchSize,
	}
	if s.Chain.Runs() {
		config.Proposer = c.byKey[proposerKey].AsProposer()
	}
	config.PriorDensity = func(ctx context.Context, transitions []contract.Transition) ([]contract.Density, error) {
		return task.Prior.Density(ctx, c.model(s.Seeds.ScoredBy()), transitions)
	}
	return config
}

// design returns the plan's kernels and solver, to be opened in a session.
func (p *Plan) design(session *host.Session, settings machine.Settings) machine.Design {
	design := machine.Design{Opener: session, Solver: p.Spec.Solver.Choice(), Settings: settings}
	for _, kernel := range p.resolved.kernels {
		design.Kernels = append(design.Kernels, kernel.Choice())
	}
	return design
}
