package spec

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/internal/machine"
)

// Document is a spec that knows where each of its values was set, so that errors can point there.
type Document struct {
	Spec    Spec
	origins map[string]origin
	schemas *schemaCache
	// partsWhere is the place of the user's last use, or else the start of their file.
	// It is empty if every layer is built in.
	partsWhere string
	// params has the swept values of the document's variant, if any.
	params Params
}

// origin returns the origin of a key, or else of the nearest key above it.
func (d *Document) origin(key string) origin {
	for {
		if o, ok := d.origins[key]; ok || key == "" {
			return o
		}
		key = key[:max(0, strings.LastIndex(key, "."))]
	}
}

// SetByUser reports whether a key has its value from a file on disk or from an override, and not from
// a built-in part or a default.
func (d *Document) SetByUser(key string) bool {
	o, set := d.origins[key]
	return set && !o.isBuiltin()
}

// decode merges the layers, checks the result against the schema of shape's type, and decodes it into a [Spec].
// It then makes the checks that a schema cannot. otherKeys are valid top-level keys that are read elsewhere.
func (c *composer) decode(shape any, schemas *schemaCache, otherKeys ...string) (*Document, error) {
	d := &Document{Spec: defaults(), schemas: schemas, params: c.params}
	merged, err := c.mergeWithDefaults(d, func(key string) bool { return !slices.Contains(otherKeys, key) })
	if err != nil {
		return nil, err
	}

	valid, err := d.validate("", merged, schemas.sourceOf(shape), otherKeys)
	if err != nil {
		return nil, err
	}
	useLiteralsInParams(d.params, valid.texts)
	if err := json.Unmarshal(valid.json, &d.Spec); err != nil {
		return nil, d.Errorf("", "%v", err)
	}

	checker := &specChecker{Document: d}
	checker.checkMachine()
	if _, isWholeSpec := shape.(Spec); isWholeSpec {
		d.Spec.fillDerivedKeys()
		d.fitSeedsToLabels()
		checker.checkExperiment()
	}
	return d, joinErrors(checker.errs)
}

// mergeWithDefaults merges the wanted keys of the layers over the default stack. It then fills in the defaults that
// depend on other keys, unless the spec makes every choice itself.
func (c *composer) mergeWithDefaults(d *Document, wanted func(key string) bool) (map[string]any, error) {
	layers, err := c.withDefaultStack()
	if err != nil {
		return nil, err
	}
	d.origins = map[string]origin{}
	merged, err := d.mergeLayers(layers, wanted)
	if err != nil {
		return nil, err
	}

	// Any layer may set the language or give rows, so both are known only after a first merge.
	var parts []string
	multilingual := needsMultilingual(merged)
	if multilingual {
		parts = append(parts, multilingualPart)
	}
	if hasUnlabelled(merged) {
		parts = append(parts, rowsPart)
	}
	if len(parts) > 0 {
		layers, err = c.withPartsAfterDefaultStack(layers, parts)
		if err != nil {
			return nil, err
		}
		d.origins = map[string]origin{}
		merged, err = d.mergeLayers(layers, wanted)
		if err != nil {
			return nil, err
		}
	}

	if slices.ContainsFunc(layers, usesNoStack) {
		return merged, nil
	}
	standardizeByDefault(merged["features"])
	if multilingual {
		useMultilingualModel(merged["features"])
	}
	return merged, nil
}

// defaultStandardize lists the built-in embedders whose vectors are far from unit length. Left as they are, they
// would outweigh any other block, or be outweighed by it.
var defaultStandardize = map[string]any{
	"hidden-state": true,
	"surprisal":    string(machine.StandardizeCoordinates),
	"overlap":      string(machine.StandardizeCoordinates),
}

// standardizeByDefault fills in standardize for each feature that leaves it out.
func standardizeByDefault(features any) {
	list, _ := features.([]any)
	for _, entry := range list {
		feature, _ := entry.(map[string]any)
		embedder, _ := feature["embedder"].(map[string]any)
		name, _ := embedder["plugin"].(string)
		if usual := defaultStandardize[name]; usual != nil && feature["standardize"] == nil {
			feature["standardize"] = usual
		}
	}
}

// usesNoStack reports whether a layer says that its spec makes every choice itself, as a run's spec.yaml does.
func usesNoStack(l *layer) bool {
	return slices.ContainsFunc(asList(l.tree["use"]), func(part any) bool { return part == any(noStack) })
}
