package spec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/langkern/langkern/core/host"
)

// maxValues bounds a file once its aliases are expanded, and maxDepth its nesting.
const (
	maxValues = 200_000
	maxDepth  = 32
)

// origin is where a value was set.
type origin struct {
	where string
	// dir is the folder that a path in it starts from.
	dir string
	// typed is a scalar as it was written: 1.10, not 1.1.
	typed string
	// order is its position among its file's values.
	order int
	// trusted says that the user asked for the value on the command line: in --set, or by naming a built-in
	// spec or part there. Any file on disk may have come from someone else.
	trusted bool
}

// layer is one file, or one override, as plain values. A nil value removes a key.
type layer struct {
	tree    map[string]any
	origins map[string]origin
	dir     string
	locate  func(line int) string
	values  int
	// trusted is that of its values' origins.
	trusted bool
	// key and value are the one thing that an override sets.
	key   string
	value any
}

func join(parent, key string) string {
	if parent == "" || key == "" {
		return parent + key
	}
	return parent + "." + key
}

var yamlLine = regexp.MustCompile(`^line (\d+): `)

func parseFile(name, dir string, data []byte) (*layer, error) {
	l := &layer{origins: map[string]origin{}, dir: dir, locate: func(line int) string { return fmt.Sprintf("%s:%d", name, line) }}
	var root, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	err := decoder.Decode(&root)
	if err == nil {
		if err = decoder.Decode(&second); err == nil && second.Content[0].Tag != "!!null" {
			return nil, &Error{Where: l.locate(second.Line), Message: "a second YAML document begins here; a spec is one"}
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		fault := &Error{Where: name, Message: strings.TrimPrefix(err.Error(), "yaml: ")}
		if m := yamlLine.FindStringSubmatch(fault.Message); m != nil {
			fault.Where, fault.Message = name+":"+m[1], fault.Message[len(m[0]):]
		}
		fault.Message = "not valid YAML: " + fault.Message
		return nil, fault
	}
	if len(root.Content) == 0 || root.Content[0].Kind != yaml.MappingNode {
		return nil, &Error{Where: l.locate(1), Message: "a spec must be a mapping of keys, such as name and task"}
	}
	tree, err := l.convert(root.Content[0], "", root.Content[0].Line, 0)
	l.tree, _ = tree.(map[string]any)
	return l, err
}

// trust marks all of a layer's values as trusted.
func (l *layer) trust() {
	l.trusted = true
	for key, o := range l.origins {
		o.trusted = true
		l.origins[key] = o
	}
}

func parseSets(under string, sets []string) (out []*layer, _ error) {
	for _, set := range sets {
		l, err := parseSet(under, set)
		if err != nil {
			return nil, err
		}
		out = append(out, l)
	}
	return out, nil
}

// parseSet reads KEY=VALUE, for a key below under. The value is YAML if it is a scalar or begins
// with a bracket or quote.
func parseSet(under, set string) (*layer, error) {
	where := "--set " + host.MaskSecrets(set)
	l := &layer{origins: map[string]origin{}, dir: ".", trusted: true, locate: func(int) string { return where }}
	key, text, ok := strings.Cut(set, "=")
	path := strings.Split(join(under, strings.TrimSpace(key)), ".")
	if !ok || slices.Contains(path, "") {
		return nil, &Error{Where: l.locate(0), Message: "expected KEY=VALUE, such as chain.steps=20"}
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	var parsed yaml.Node
	err := yaml.Unmarshal([]byte(text), &parsed)
	explicit := strings.IndexAny(text, `[{"'`) == 0
	if err != nil && explicit {
		return nil, &Error{Where: l.locate(0), Message: "the value begins like YAML, but is not valid; to pass it as text, put it in quotes"}
	}
	if err == nil && len(parsed.Content) == 1 && (explicit || parsed.Content[0].Value == text && text != "") {
		node = parsed.Content[0]
	}
	value, err := l.convert(node, strings.Join(path, "."), 0, len(path))
	l.set(path, value, l.locate(0))
	return l, err
}

// set makes the layer one that sets a value at a path.
func (l *layer) set(path []string, value any, where string) {
	l.key, l.value = strings.Join(path, "."), value
	for i, name := range slices.Backward(path) {
		l.tree = map[string]any{name: value}
		// The keys on the way were set elsewhere, if at all, and their other faults are not this layer's.
		if value = l.tree; i > 0 {
			l.origins[strings.Join(path[:i], ".")] = origin{where: where, typed: passing}
		}
	}
}

// passing marks the origin of a key that an override only goes through.
const passing = "\x00"

func (l *layer) convert(node *yaml.Node, key string, line, depth int) (any, error) {
	if l.values++; l.values > maxValues || depth > maxDepth {
		return nil, &Error{Where: l.locate(line), Message: fmt.Sprintf("with its aliases expanded, the file has over %d values or %d levels", maxValues, maxDepth)}
	}
	l.origins[key] = origin{where: l.locate(line), dir: l.dir, typed: node.Value, order: l.values, trusted: l.trusted}
	switch node.Kind {
	case yaml.AliasNode:
		return l.convert(node.Alias, key, line, depth+1)
	case yaml.SequenceNode:
		list := make([]any, len(node.Content))
		for i, child := range node.Content {
			var err error
			if list[i], err = l.convert(child, join(key, strconv.Itoa(i)), child.Line, depth+1); err != nil {
				return nil, err
			}
		}
		return list, nil
	case yaml.MappingNode:
		return l.convertMapping(node, key, depth)
	}
	var value any
	if node.Decode(&value) == nil {
		switch v := value.(type) {
		case nil, bool, int, int64, uint64:
			return v, nil
		case float64:
			if !math.IsNaN(v) && !math.IsInf(v, 0) {
				return v, nil
			}
		}
	}
	return node.Value, nil
}

func (l *layer) convertMapping(node *yaml.Node, key string, depth int) (any, error) {
	out, seen := map[string]any{}, map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		name, child := pair[0], pair[1]
		switch {
		case name.Kind != yaml.ScalarNode:
			return nil, &Error{Where: l.locate(name.Line), Key: key, Message: "a key must be text; a value that begins with { needs quotes"}
		case seen[name.Value]:
			return nil, &Error{Where: l.locate(name.Line), Key: join(key, name.Value), Message: "is set twice"}
		}
		seen[name.Value] = true
		at := join(key, name.Value)
		if name.Tag == "!!merge" {
			at = key
		}
		value, err := l.convert(child, at, name.Line, depth+1)
		if err != nil {
			return nil, err
		}
		if merged, ok := value.(map[string]any); ok && name.Tag == "!!merge" {
			maps.Copy(merged, out)
			out = merged
		} else if value != nil || child.Value != "" { // a key with nothing after it changes nothing
			out[name.Value] = value
		}
	}
	return out, nil
}
