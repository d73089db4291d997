package runner

import (
	"context"
	"maps"
	"slices"

	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/spec"
)

// components are those that a run uses, by their keys in the spec.
type components map[string]*host.Component

// load opens and loads what a run needs, and no more: a run without chains loads no proposer, and
// one that writes nothing loads no writer.
func (p *Plan) load(ctx context.Context, session *host.Session) (components, error) {
	s, used := p.Spec, components{}
	err := s.EachComponent(func(key string, kind plugin.Kind, c *spec.Component) (err error) {
		if kind != plugin.KindModel && (kind != plugin.KindProposer || s.Chain.Runs()) {
			used[key], err = session.Open(ctx, kind, p.inputs.choice(kind, c))
		}
		return p.document.Blame(key, err)
	})
	if err != nil {
		return nil, err
	}
	if s.Seeds.PerClass > 0 {
		_, err = session.Model(ctx, s.Seeds.Model)
	}
	if err == nil && used.scoresSeeds(s) {
		_, err = session.Model(ctx, s.Seeds.ScoredBy())
	}
	if err != nil {
		return nil, err
	}
	for name, model := range session.OpenModels() {
		used["models."+name] = model
	}
	faulty, err := session.Load(ctx)
	for key, c := range used {
		if c == faulty {
			err = p.document.Blame(key, err)
		}
	}
	return used, err
}

// vet tries the services that will be asked to score, and checks that the plugins have read the right files.
func (p *Plan) vet(ctx context.Context, used components) error {
	for _, key := range slices.Sorted(maps.Keys(used)) {
		if p.scores && used[key].Kind == plugin.KindModel {
			if err := used[key].Probe(ctx); err != nil {
				return p.document.Blame(key, err)
			}
		}
	}
	return p.inputs.checkUnchanged(p.Spec)
}

// scoresSeeds reports whether the rule needs p₀ from the model that writes the seeds.
func (c components) scoresSeeds(s spec.Spec) bool {
	if c["proposer"] == nil {
		return false
	}
	q := c["proposer"].Traits().Q
	_, prior := s.Chain.Needs(q)
	return prior && q != plugin.QPrior
}

// pin returns the spec with the revisions that were loaded, and a record of each component.
func (c components) pin(s spec.Spec) (pinned spec.Spec, records []result.Component, err error) {
	err = s.EachComponent(func(key string, _ plugin.Kind, written *spec.Component) error {
		loaded := c[key]
		if loaded == nil {
			return nil
		}
		choice, err := loaded.Pinned()
		if err != nil {
			return err
		}
		records = append(records, result.Component{
			Key: key, Plugin: choice.Plugin, Version: loaded.Version, SHA256: loaded.SHA256, Options: choice.Options,
			Revision: loaded.Revision().ID, Arithmetic: loaded.Revision().Arithmetic,
		})
		return written.SetOptions(choice.Options)
	})
	return s, records, err
}
