package runner

// This file names runs by all that decides their results.

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"

	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/identity"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/spec"
)

// RunID names a repeat.
func (p *Plan) RunID(repeat int) string { return p.identity.RunID(p.Spec.Repeat(repeat).Seed) }

// identifyComponents records the options and the code of all that a session has open. keys has the
// spec's key of each component that is not within another.
func (p *Plan) identifyComponents(session *host.Session, keys map[*host.Component]string) error {
	p.identity = identity.Record{}
	p.firstCode = true
	for _, c := range session.Components() {
		id, err := c.Identity()
		if err != nil {
			return err
		}
		code := id.Code
		if id.Version != "" {
			code = fmt.Sprintf("version %s, %.16s", id.Version, id.Code)
		}
		p.firstCode = p.firstCode && c.HasFirstCode()
		key, top := keys[c]
		if !top && c.Kind == plugin.KindModel {
			continue // a proposer has opened an entry of models, which is recorded under its own key
		}
		if !top {
			// Its options are among its parent's. Two commands may serve components of one name.
			p.identity.Set(fmt.Sprintf("%s, code %s", c, code), "used")
			continue
		}
		var opened spec.Component
		if err := opened.SetOptions(id.Options); err != nil {
			return err
		}
		p.identity.Set(key+".plugin", id.Plugin)
		p.identity.Set(key+".code", code)
		for name, value := range opened.Options {
			data, _ := json.Marshal(p.inputs.byContent(value)) // it was decoded from JSON
			p.identity.Set(key+" option "+name, string(data))
		}
	}
	return nil
}

// identify completes the record with the spec's own keys and the data as it was read.
func (p *Plan) identify() {
	maps.Copy(p.identity, identity.OfSpec(p.Spec))
	if len(p.Spec.Search.Kernel) > 0 {
		p.identity.Set(spec.GridKey, p.inputs.byContent(p.Spec.Search.Kernel))
	}
	for key, data := range p.Data {
		p.identity.Set(key, p.inputs.digest(data))
		p.identity.Set(key+".rows", len(data.Items))
	}
	if data := cmp.Or(p.Data[spec.EvalKey], p.Data[spec.TrainKey]); data != nil && len(data.Columns) > 0 {
		p.identity.Set("columns", data.Columns) // the model keeps them for predict
	}
	for _, pool := range p.pools {
		p.identity.Set(pool.key+" rows", p.inputs.digest(pool.data))
	}
}

// revisions identifies all that was loaded: weights, servers' models and files. It is known only once
// a run has begun, so it is stored beside the run's ID. A component within another goes by its name.
func (c components) revisions(session *host.Session) map[string]string {
	return c.describeEach(session, (*host.Component).Weights)
}

func (c components) describeEach(session *host.Session, describe func(*host.Component) string) map[string]string {
	keys := map[*host.Component]string{}
	for key, component := range c {
		keys[component] = key
	}
	out := map[string]string{}
	for _, component := range session.Components() {
		if text := describe(component); text != "" {
			out[cmp.Or(keys[component], component.String())] += text
		}
	}
	return out
}

// madeWithSameWeights reports whether a result or a checkpoint, stored under an ID and with some
// revisions, is of this run as it is now loaded.
func (r *run) madeWithSameWeights(id string, revisions map[string]string) bool {
	if id == r.formerID && maps.Equal(revisions, r.used.formerRevisions(r.session)) {
		return true
	}
	return id == r.ID && maps.Equal(revisions, r.revisions)
}
