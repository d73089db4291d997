package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/langkern/langkern/configs"
)

const (
	defaultStack = "stacks/local"
	// noStack is an empty stack, for a spec that says everything itself.
	noStack   = "stacks/none"
	maxLayers = 200
)

// composer lists the layers of a spec in the order they apply.
type composer struct {
	layers  []*layer
	stacked bool
	// parsed has each file, so that all of a sweep's variants see one reading of it.
	parsed map[reading]*layer
	// params are those of the variant that the layers make, if any.
	params Params
}

// reading is a file by its id, as trusted or not.
type reading struct {
	id      string
	trusted bool
}

func newComposer() *composer { return &composer{parsed: map[reading]*layer{}} }

// addFile adds a file and its parts. A built-in one is trusted if whatever named it is.
func (c *composer) addFile(f file, users []string, namedByTrusted bool) error {
	key := reading{id: f.id, trusted: namedByTrusted && strings.HasPrefix(f.id, builtin)}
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
	return c.add(c.parsed[key], append(users, f.id))
}

// add adds the parts that a layer uses, then the layer. users are the files that led to it.
func (c *composer) add(l *layer, users []string) error {
	fail := func(format string, args ...any) error {
		return &Error{Where: l.origins["use"].where, Key: "use", Message: fmt.Sprintf(format, args...)}
	}
	for _, part := range listed(l.tree["use"]) {
		name, ok := part.(string)
		if !ok {
			return fail("must be a list of names, such as [stacks/local]")
		}
		f, ok := find(name, l.dir)
		switch {
		case !ok && strings.Contains(name, ","):
			return fail("%q is no part; a list needs brackets: write [%s]", name, name)
		case !ok:
			return fail("%q is neither a file beside this one nor a built-in part; %s", name, Choices(name, Parts()))
		case slices.Contains(users, f.id):
			return fail("%s uses itself", f.name)
		case len(c.layers)+len(users) > maxLayers:
			return fail("a spec may use at most %d parts", maxLayers)
		}
		c.stacked = c.stacked || strings.HasPrefix(name, "stacks/")
		if err := c.addFile(f, users, l.trusted); err != nil {
			return err
		}
	}
	c.layers = append(c.layers, l)
	values := 0
	for _, l := range c.layers {
		if values += l.values; values > maxValues {
			return &Error{Where: l.locate(1), Message: fmt.Sprintf("with its parts, the spec has over %d values", maxValues)}
		}
	}
	return nil
}

// listed lets one value stand for a list of one.
func listed(value any) []any {
	list, isList := value.([]any)
	if value != nil && !isList {
		return []any{value}
	}
	return list
}

// override adds layers that each set one key. A change of plugin clears its options, so it has to
// come before the overrides that set them.
func (c *composer) override(layers []*layer) error {
	rank := func(l *layer) int {
		component, _ := l.value.(map[string]any)
		switch {
		case l.key == "use":
			return 0
		case component["plugin"] != nil:
			return strings.Count(l.key, ".") + 2
		case strings.HasSuffix(l.key, ".plugin"):
			return strings.Count(l.key, ".") + 1
		}
		return maxDepth + 3
	}
	for _, l := range slices.SortedStableFunc(slices.Values(layers), func(a, b *layer) int { return cmp.Compare(rank(a), rank(b)) }) {
		if err := c.add(l, nil); err != nil {
			return err
		}
	}
	return nil
}

// stack returns the layers, after the default stack if they have no other.
func (c *composer) stack() ([]*layer, error) {
	if c.stacked {
		return c.layers, nil
	}
	under := &composer{parsed: c.parsed}
	stack, _ := findIn(configs.Files, defaultStack)
	err := under.addFile(stack, nil, false)
	return append(under.layers, c.layers...), err
}
