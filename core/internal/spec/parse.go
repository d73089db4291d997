package spec

// This file turns YAML nodes into a layer. It refuses the forms in which YAML would silently drop part of a text,
// such as the "#12" of "Order #12".

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

// maxValues bounds a file once its aliases are expanded, and maxDepth its nesting.
const (
	maxValues = 200_000
	maxDepth  = 32
)

// parseFile parses a spec or a part. Messages call it name, and relative paths in it start from dir.
func parseFile(name, dir string, data []byte) (*layer, error) {
	l := &layer{
		origins: map[string]origin{},
		dir:     dir,
		where:   func(line int) string { return fmt.Sprintf("%s:%d", name, line) },
	}
	text, err := l.decodeText(data)
	if err != nil {
		return nil, err
	}

	roots, err := parseDocuments(text)
	switch {
	case err != nil:
		return nil, l.syntaxError(text, err)
	case len(roots) > 1:
		return nil, &Error{Where: l.where(roots[1].Line), Message: "a second YAML document begins here; a spec is one"}
	case len(roots) == 0 || roots[0].Kind != yaml.MappingNode:
		return nil, &Error{Where: l.where(1), Message: "a spec must be a mapping of keys, such as name and task"}
	}

	tree, err := newConverter(l, text).convert(roots[0], "", roots[0].Line, 0)
	if err != nil {
		return nil, err
	}
	l.tree, _ = tree.(map[string]any)
	return l, nil
}

// converter turns nodes into maps, lists and scalars, and records the origin of each in its layer.
type converter struct {
	*layer
	// lines returns the text that the nodes were parsed from, as runes, since a node's column counts characters.
	lines func() [][]rune
}

func newConverter(l *layer, text string) converter {
	return converter{layer: l, lines: sync.OnceValue(func() (lines [][]rune) {
		for _, line := range splitLines(text) {
			lines = append(lines, []rune(line))
		}
		return lines
	})}
}

func (c converter) errorf(line int, key, format string, args ...any) error {
	return &Error{Where: c.where(line), Key: key, Message: fmt.Sprintf(format, args...)}
}

// countValue enforces the limits that keep aliases from making a small file huge or endless.
func (c converter) countValue(line, depth int) error {
	c.valueCount++
	if c.valueCount > maxValues || depth > maxDepth {
		return c.errorf(line, "", "with its aliases expanded, the file has over %d values or %d levels",
			maxValues, maxDepth)
	}
	return nil
}

func withoutAlias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// isPlain reports whether a node is a scalar with no quotes, tag or block style.
func isPlain(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Style == 0 }

// isBlank reports whether nothing at all was written in a value's place.
func isBlank(node *yaml.Node) bool { return isPlain(node) && node.Value == "" }

var coreTags = []string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!seq", "!!map"}

// convert returns the value of the node at a dotted key. Errors about the value will point to line.
func (c converter) convert(node *yaml.Node, key string, line, depth int) (any, error) {
	if err := c.countValue(line, depth); err != nil {
		return nil, err
	}
	node = withoutAlias(node)
	c.origins[key] = origin{
		where:   c.where(line),
		dir:     c.dir,
		literal: node.Value,
		order:   c.valueCount,
		trusted: c.trusted,
	}

	tagged := node.Style&yaml.TaggedStyle != 0
	switch {
	case tagged && !slices.Contains(coreTags, node.Tag):
		return nil, c.errorf(line, key, "%s is read as a tag; put a text that begins with ! in quotes", node.Tag)
	case node.Kind == yaml.SequenceNode:
		return c.convertSequence(node, key, depth)
	case node.Kind == yaml.MappingNode:
		return c.convertMapping(node, key, depth)
	case isPlain(node):
		if err := c.checkComment(node, key); err != nil {
			return nil, err
		}
		return plainValue(node.Value), nil
	case tagged && node.Tag != "!!str":
		return plainValue(node.Value), nil
	}
	return node.Value, nil
}

func (c converter) convertSequence(node *yaml.Node, key string, depth int) (any, error) {
	list := make([]any, len(node.Content))
	for i, child := range node.Content {
		item, err := c.convert(child, indexKey(key, i), child.Line, depth+1)
		if err != nil {
			return nil, err
		}
		list[i] = item
	}
	return list, nil
}

// convertMapping leaves out a key with nothing after it, and records it in the mapping's origin.
func (c converter) convertMapping(node *yaml.Node, key string, depth int) (any, error) {
	entries, err := c.entries(node, key, depth)
	if err != nil {
		return nil, err
	}
	mapping := map[string]any{}
	own := c.origins[key]
	for _, e := range entries {
		value, err := c.convert(e.value, joinKey(key, e.name.Value), e.name.Line, depth+1)
		switch {
		case err != nil:
			return nil, err
		case isBlank(withoutAlias(e.value)):
			own.empty = append(own.empty, emptyKey{name: e.name.Value, where: c.where(e.name.Line)})
		default:
			mapping[e.name.Value] = value
		}
	}
	c.origins[key] = own
	return mapping, nil
}

// entry is a key of a mapping, with its value.
type entry struct{ name, value *yaml.Node }

// entries returns a mapping's entries, with a merge key (<<) replaced by the entries of the mappings that it names.
// The mapping's own keys win, and then those of the first mapping that is merged.
func (c converter) entries(node *yaml.Node, key string, depth int) ([]entry, error) {
	taken := map[string]bool{}
	var own []entry
	for pair := range slices.Chunk(node.Content, 2) {
		e := entry{name: pair[0], value: pair[1]}
		if err := c.checkKey(e, key, own); err != nil {
			return nil, err
		}
		if taken[e.name.Value] {
			return nil, c.errorf(e.name.Line, joinKey(key, e.name.Value), "is set twice")
		}
		taken[e.name.Value] = true
		own = append(own, e)
	}
	at := slices.IndexFunc(own, func(e entry) bool { return e.name.Tag == "!!merge" })
	if at < 0 {
		return own, nil
	}
	inherited, err := c.mergedEntries(own[at], key, depth)
	if err != nil {
		return nil, err
	}
	var added []entry
	for _, e := range inherited {
		if !taken[e.name.Value] {
			taken[e.name.Value] = true
			added = append(added, e)
		}
	}
	return slices.Replace(own, at, at+1, added...), nil
}

// mergedEntries returns the entries of all the mappings that a merge key names.
func (c converter) mergedEntries(merge entry, key string, depth int) ([]entry, error) {
	sources := []*yaml.Node{merge.value}
	if list := withoutAlias(merge.value); list.Kind == yaml.SequenceNode {
		sources = list.Content
	}
	var all []entry
	for _, source := range sources {
		source = withoutAlias(source)
		if source.Kind != yaml.MappingNode {
			const message = "must name mappings, as in <<: *a or <<: [*a, *b]"
			return nil, c.errorf(merge.name.Line, joinKey(key, "<<"), message)
		}
		c.valueCount += len(source.Content) / 2
		if err := c.countValue(merge.name.Line, depth); err != nil {
			return nil, err
		}
		entries, err := c.entries(source, key, depth+1)
		if err != nil {
			return nil, err
		}
		all = append(all, entries...)
	}
	return all, nil
}

// checkKey refuses a key that is more likely a piece of a text, such as "short text" in {user: One, short text}.
// earlier has the entries before it in its mapping.
func (c converter) checkKey(e entry, parent string, earlier []entry) error {
	if e.name.Kind != yaml.ScalarNode {
		return c.errorf(e.name.Line, parent, "a key must be text; a value that begins with { needs quotes")
	}
	key := joinKey(parent, e.name.Value)
	if isPlain(e.name) && noBreakSpace.MatchString(e.name.Value) {
		return c.errorf(e.name.Line, "", noBreakCause)
	}
	if !isBlank(e.value) {
		return nil
	}
	if numberSign.MatchString(e.name.LineComment) {
		return c.commentError(e.name, key)
	}

	// A key with no colon, after an unquoted value, is the rest of that value.
	if len(earlier) == 0 || c.hasColon(e.name) {
		return nil
	}
	before := earlier[len(earlier)-1]
	if !isPlain(before.value) || plainValue(before.value.Value) == nil {
		return nil
	}
	return c.errorf(e.name.Line, parent,
		"unknown key %q, or one with no value: a comma ends the value of %s; "+
			"put a text that holds a comma in quotes, and a list in brackets", e.name.Value, before.name.Value)
}

// hasColon tells {a: b, c: } from {a: b, c}, which give the same nodes.
func (c converter) hasColon(name *yaml.Node) bool {
	if name.Line > len(c.lines()) {
		return false
	}
	line := c.lines()[name.Line-1]
	for _, r := range line[min(name.Column-1+len([]rune(name.Value)), len(line)):] {
		if !strings.ContainsRune(" \t\"'", r) {
			return r == ':'
		}
	}
	return false
}

var (
	numberSign = regexp.MustCompile(`^#[0-9]`)
	hashtag    = regexp.MustCompile(`^#[\pL\pN]`)
	// proseKey matches the keys that hold sentences, also within a sweep.
	proseKey = regexp.MustCompile(`(^|\.)((description|text2?|system|user|start)(\.\d+)?$|(texts|vars)\.)`)
)

// checkComment refuses a comment that looks like the rest of a text: #12 anywhere, or #word after a sentence.
func (c converter) checkComment(node *yaml.Node, key string) error {
	_, isText := plainValue(node.Value).(string)
	isHashtag := hashtag.MatchString(node.LineComment) && proseKey.MatchString(key)
	if isText && (isHashtag || numberSign.MatchString(node.LineComment)) {
		return c.commentError(node, key)
	}
	return nil
}

func (c converter) commentError(node *yaml.Node, key string) error {
	return c.errorf(node.Line, key,
		"%q is read as a comment; put a text that holds # in quotes, or a space after the # of a comment",
		node.LineComment)
}
