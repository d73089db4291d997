package spec

// This file puts a spec's layers in order: the parts that it names under use, then the file, then the overrides.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/langkern/langkern/configs"
)

const (
	// defaultStack is the first layer of a spec that names no stack. A stack is a part that chooses every component.
	defaultStack = "stacks/local"
	// noStack is an empty stack, for a spec that makes every choice itself.
	noStack   = "stacks/none"
	maxLayers = 200
)

// composer lists the layers of a spec in the order they apply.
type composer struct {
	layers []*layer
	// hasStack says that the default stack is not needed.
	hasStack bool
	// parsed caches each file, so that all of a sweep's variants see the same content.
	parsed map[fileKey]*layer
	// params has the swept values of the variant that the layers make, if any.
	params Params
}

// fileKey identifies a parsed file. A built-in part may be parsed twice: once as trusted, and once as not.
type fileKey struct {
	id      string
	trusted bool
}

func newComposer() *composer { return &composer{parsed: map[fileKey]*layer{}} }

// addFile adds a file after its parts. A built-in file is trusted if whatever named it is.
// ancestors has the ids of the files whose use led to it.
func (c *composer) addFile(f file, ancestors []string, namedByTrusted bool) error {
	key := fileKey{id: f.id, trusted: namedByTrusted && strings.HasPrefix(f.id, builtinPrefix)}
	if c.parsed[key] == nil {
		data, err := f.read()
		if err != nil {
			return &Error{Where: f.name, Message: err.Error()}
		}
		l, err := parseFile(f.name, f.dir, data)
		if err != nil {
			return err
		}
		if key.trusted {
			l.trust()
		}
		c.parsed[key] = l
	}
	return c.add(c.parsed[key], append(ancestors, f.id))
}

// add adds the parts that a layer uses, and then the layer.
func (c *composer) add(l *layer, ancestors []string) error {
	for _, part := range asList(l.tree["use"]) {
		if err := c.addPart(l, part, ancestors); err != nil {
			return err
		}
	}
	c.layers = append(c.layers, l)
	return c.checkSize()
}

// addPart adds the file that one entry of a layer's use names.
func (c *composer) addPart(parent *layer, part any, ancestors []string) error {
	fail := func(format string, args ...any) error {
		return &Error{Where: parent.origins["use"].where, Key: "use", Message: fmt.Sprintf(format, args...)}
	}
	name, ok := part.(string)
	if !ok {
		return fail("must be a list of names, such as [stacks/local]")
	}
	f, found := findFile(name, parent.dir)
	switch {
	case !found && strings.Contains(name, ","):
		return fail("%q is no part; a list needs brackets: write [%s]", name, name)
	case !found:
		return fail("%q is neither a file beside this one nor a built-in part; %s", name, Choices(name, builtinParts()))
	case slices.Contains(ancestors, f.id):
		return fail("%s uses itself", f.name)
	case len(c.layers)+len(ancestors) > maxLayers:
		return fail("a spec may use at most %d parts", maxLayers)
	}
	if strings.HasPrefix(name, "stacks/") {
		c.hasStack = true
	}
	return c.addFile(f, ancestors, parent.trusted)
}

// checkSize keeps a part that is used many times from making a spec huge.
func (c *composer) checkSize() error {
	total := 0
	for _, l := range c.layers {
		total += l.valueCount
		if total > maxValues {
			message := fmt.Sprintf("with its parts, the spec has over %d values", maxValues)
			return &Error{Where: l.where(1), Message: message}
		}
	}
	return nil
}

// addOverrides adds layers that each set one key, in the order of [overrideRank].
func (c *composer) addOverrides(overrides []*layer) error {
	sorted := slices.Clone(overrides)
	slices.SortStableFunc(sorted, func(a, b *layer) int { return cmp.Compare(overrideRank(a), overrideRank(b)) })
	for _, l := range sorted {
		if err := c.add(l, nil); err != nil {
			return err
		}
	}
	return nil
}

// overrideRank puts parts first, then changes of plugin from the outermost inwards, and then all other keys.
// A change of plugin clears the component's options, so it has to come before the overrides that set them.
func overrideRank(l *layer) int {
	depth := strings.Count(l.key, ".") + 1
	mapping, _ := l.value.(map[string]any)
	switch {
	case l.key == "use":
		return 0
	case mapping["plugin"] != nil:
		return depth + 1 // kernel={plugin: rbf} ranks with kernel.plugin=rbf.
	case strings.HasSuffix(l.key, ".plugin"):
		return depth
	}
	return maxDepth + 3
}

// withDefaultStack returns the layers, after the default stack if they name no stack.
func (c *composer) withDefaultStack() ([]*layer, error) {
	if c.hasStack {
		return c.layers, nil
	}
	base := &composer{parsed: c.parsed}
	stack, _ := findBuiltin(configs.Files, defaultStack)
	if err := base.addFile(stack, nil, false); err != nil {
		return nil, err
	}
	return append(base.layers, c.layers...), nil
}

// withPartsAfterDefaultStack returns the layers with some built-in parts just after the default stack, if that is among
// them, and again after its larger form. Whatever overrides those stacks then overrides the parts too.
func (c *composer) withPartsAfterDefaultStack(layers []*layer, parts []string) ([]*layer, error) {
	isStack := func(l *layer, name string) bool {
		f, _ := findBuiltin(configs.Files, name)
		return l == c.parsed[fileKey{id: f.id, trusted: l.trusted}]
	}
	var result []*layer
	for _, l := range layers {
		result = append(result, l)
		if !isStack(l, defaultStack) && !isStack(l, "stacks/large") {
			continue
		}
		added := &composer{parsed: c.parsed}
		for _, name := range parts {
			partFile, _ := findBuiltin(configs.Files, name)
			if err := added.addFile(partFile, nil, l.trusted); err != nil {
				return nil, err
			}
		}
		result = append(result, added.layers...)
	}
	return result, nil
}
