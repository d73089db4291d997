package spec

// This file turns each --set into a layer.

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/langkern/langkern/core/internal/host"
)

func parseSets(keyPrefix string, sets []string) ([]*layer, error) {
	var layers []*layer
	for _, set := range sets {
		l, err := parseSet(keyPrefix, set)
		if err != nil {
			return nil, err
		}
		layers = append(layers, l)
	}
	return layers, nil
}

// parseSet reads KEY=VALUE, where KEY is relative to keyPrefix. The value is parsed as YAML if it begins with a
// bracket or a quotation mark. Otherwise all of it is one scalar.
func parseSet(keyPrefix, set string) (*layer, error) {
	where := "--set " + host.MaskSecrets(set)
	name, text, ok := strings.Cut(set, "=")
	key := joinKey(keyPrefix, strings.TrimSpace(name))
	path := strings.Split(key, ".")
	if !ok || slices.Contains(path, "") {
		return nil, &Error{Where: where, Message: "expected KEY=VALUE, such as chain.steps=20"}
	}

	node := &yaml.Node{Kind: yaml.ScalarNode, Value: text}
	if text == "" {
		node.Style = yaml.DoubleQuotedStyle // An empty value is an empty text, and not null.
	}
	if strings.IndexAny(text, `[{"'`) == 0 {
		node = parseOneValue(text)
	}
	if node == nil {
		return nil, &Error{Where: where, Message: "the value begins like YAML, but is not valid as one value; " +
			"put all of a text in quotes, and all of a list in one pair of brackets"}
	}

	l := &layer{origins: map[string]origin{}, dir: ".", trusted: true, where: func(int) string { return where }}
	value, err := newConverter(l, inList(text)).convert(node, key, 0, len(path))
	if err != nil {
		return nil, err
	}
	l.set(path, value)
	return l, nil
}

// inList makes a value the first of two in a list. If it stood alone, YAML would ignore whatever follows its closing
// bracket or quotation mark.
func inList(text string) string { return "[" + text + ", end]" }

// parseOneValue returns the one YAML value that a text holds, or nil if it holds anything else.
func parseOneValue(text string) *yaml.Node {
	roots, err := parseDocuments(inList(text))
	if err != nil || len(roots) != 1 {
		return nil
	}
	items := roots[0].Content
	if len(items) != 2 || items[1].Value != "end" {
		return nil
	}
	if items[0].Kind == yaml.MappingNode && text[0] != '{' {
		return nil // In a list, "a": b is a mapping.
	}
	return items[0]
}
