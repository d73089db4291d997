package runner

// This file names a run by all that decides its result. Two runs with the same ID give the same trace, so a result
// folder never has to do one twice.

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"

	"github.com/langkern/langkern/core/internal/host"
	"github.com/langkern/langkern/core/internal/identity"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/internal/contract"
)

// RunID returns the ID of one of the plan's repeats.
func (p *Plan) RunID(repeat int) string {
	return p.identity.RunID(p.Spec.Repeat(repeat).Seed)
}

// identify returns the record that the IDs of a plan's runs are made from. It has the components, the spec's own
// keys, and the data as it was read.
func identify(p *Plan) identity.Record {
	record := maps.Clone(p.resolved.code.record)
	maps.Copy(record, identity.OfSpec(p.Spec))
	if grid := p.Spec.Search.Kernel; len(grid) > 0 {
		record.Set(spec.GridKey, p.inputs.byContent(grid))
	}
	for key, data := range p.Data {
		record.Set(key, p.inputs.digest(data))
		record.Set(key+".rows", len(data.Items))
	}
	if columns := p.columns(); len(columns) > 0 {
		record.Set("columns", columns)
	}
	for _, pool := range p.pools {
		record.Set(pool.key+" rows", p.inputs.digest(pool.data))
	}
	return record
}

// componentIdentities is the components' part of a run's identity.
type componentIdentities struct {
	// record has the code and the options of each component.
	record identity.Record
	// isFirstVersion says that each built-in component still has version 1 of its engine.
	isFirstVersion bool
}

// identifyComponents identifies all that a session has open. keys has the spec's key of each component that is not
// nested in another.
func identifyComponents(
	session *host.Session, keys map[*host.Component]string, in *inputs,
) (componentIdentities, error) {
	ids := componentIdentities{record: identity.Record{}, isFirstVersion: true}
	for _, c := range session.Components() {
		id, err := c.Identity()
		if err != nil {
			return componentIdentities{}, err
		}
		if !c.HasFirstCode() {
			ids.isFirstVersion = false
		}

		key, hasKey := keys[c]
		switch {
		case hasKey:
			if err := ids.add(key, id, in); err != nil {
				return componentIdentities{}, err
			}
		case c.Kind == contract.KindModel:
			// A proposer has opened an entry of models, which is recorded under its own key.
		default:
			// A nested component's options are among its parent's. Its code is part of the name, because two commands
			// may serve components of the same name.
			ids.record.Set(fmt.Sprintf("%s, code %s", c, codeOf(id)), "used")
		}
	}
	return ids, nil
}

func (ids componentIdentities) add(key string, id host.Identity, in *inputs) error {
	var parsed spec.Component
	if err := parsed.SetOptions(id.Options); err != nil {
		return err
	}
	ids.record.Set(key+".plugin", id.Plugin)
	ids.record.Set(key+".code", codeOf(id))
	for name, value := range parsed.Options {
		encoded, _ := json.Marshal(in.byContent(value)) // It was decoded from JSON, so it encodes.
		ids.record.Set(key+" option "+name, string(encoded))
	}
	return nil
}

// codeOf describes a component's code. Only an outside plugin has a version.
func codeOf(id host.Identity) string {
	if id.Version == "" {
		return id.Code
	}
	return fmt.Sprintf("version %s, %.16s", id.Version, id.Code)
}

// loadedIdentity is a run's ID together with what the run has loaded: weights, servers' models and files. Those are
// known only once a run has begun, so they are stored beside the ID and are not part of it.
type loadedIdentity struct {
	id        string
	revisions map[string]string
	// idV1 and revisionsV1 are the same in version 1.
	idV1        string
	revisionsV1 map[string]string
}

func newLoadedIdentity(id, idV1 string, c *components) loadedIdentity {
	return loadedIdentity{
		id:          id,
		revisions:   c.describeEach((*host.Component).Weights),
		idV1:        idV1,
		revisionsV1: c.describeEach(revisionV1),
	}
}

// matches reports whether a result or a checkpoint, stored with some ID and revisions, belongs to this run.
func (l loadedIdentity) matches(id string, revisions map[string]string) bool {
	if id == l.idV1 && maps.Equal(revisions, l.revisionsV1) {
		return true
	}
	return id == l.id && maps.Equal(revisions, l.revisions)
}

// describeEach returns each component's description, by its key in the spec. A component that is nested in another
// goes by its kind and name. Empty descriptions are left out.
func (c *components) describeEach(describe func(*host.Component) string) map[string]string {
	keys := map[*host.Component]string{}
	for key, opened := range c.byKey {
		keys[opened] = key
	}
	descriptions := map[string]string{}
	for _, opened := range c.session.Components() {
		if text := describe(opened); text != "" {
			descriptions[cmp.Or(keys[opened], opened.String())] += text
		}
	}
	return descriptions
}
