package spec

// This file reads the overrides of --set.

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/langkern/langkern/core/host"
)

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

// parseSet reads KEY=VALUE, for a key below under. The value is YAML if it begins with a bracket or a quotation
// mark. Otherwise all of it is one scalar.
func parseSet(under, set string) (*layer, error) {
	where := "--set " + host.MaskSecrets(set)
	key, text, ok := strings.Cut(set, "=")
	path := strings.Split(join(under, strings.TrimSpace(key)), ".")
	if !ok || slices.Contains(path, "") {
		return nil, &Error{Where: where, Message: "expected KEY=VALUE, such as chain.steps=20"}
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: text}
	if text == "" {
		node.Style = yaml.DoubleQuotedStyle // An empty value is an empty text, and not null.
	}
	if strings.IndexAny(text, `[{"'`) == 0 {
		node = parseWhole(text)
	}
	if node == nil {
		return nil, &Error{Where: where, Message: "the value begins like YAML, but is not valid as one value; " +
			"put all of a text in quotes, and all of a list in one pair of brackets"}
	}
	l := &layer{origins: map[string]origin{}, dir: ".", trusted: true, locate: func(int) string { return where }}
	value, err := newConverter(l, inList(text)).convert(node, strings.Join(path, "."), 0, len(path))
	l.set(path, value)
	return l, err
}

// inList makes a value the first of two in a list. Alone, YAML would ignore what follows its closing mark.
func inList(text string) string { return "[" + text + ", end]" }

// parseWhole returns the one YAML value that a text holds, or nil if it holds anything else.
func parseWhole(text string) *yaml.Node {
	roots, err := parseDocuments(inList(text))
	if err != nil || len(roots) != 1 || len(roots[0].Content) != 2 || roots[0].Content[1].Value != "end" {
		return nil
	}
	node := roots[0].Content[0]
	if node.Kind == yaml.MappingNode && text[0] != '{' {
		return nil // In a list, "a": b is a mapping.
	}
	return node
}
