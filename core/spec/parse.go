package spec

// This file turns YAML nodes into a layer. It refuses the forms in which YAML would drop a part of a text.

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

// maxValues bounds a file once its aliases are expanded, and maxDepth its nesting.
const (
	maxValues = 200_000
	maxDepth  = 32
)

func parseFile(name, dir string, data []byte) (*layer, error) {
	l := &layer{
		origins: map[string]origin{},
		dir:     dir,
		locate:  func(line int) string { return fmt.Sprintf("%s:%d", name, line) },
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
		return nil, &Error{Where: l.locate(roots[1].Line), Message: "a second YAML document begins here; a spec is one"}
	case len(roots) == 0 || roots[0].Kind != yaml.MappingNode:
		return nil, &Error{Where: l.locate(1), Message: "a spec must be a mapping of keys, such as name and task"}
	}
	tree, err := newConverter(l, text).convert(roots[0], "", roots[0].Line, 0)
	l.tree, _ = tree.(map[string]any)
	return l, err
}

// converter fills in a layer's origins as it turns nodes into plain values.
type converter struct {
	*layer
	// lines has the text that the nodes were parsed from. A node's column counts characters.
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
	return &Error{Where: c.locate(line), Key: key, Message: fmt.Sprintf(format, args...)}
}

// count keeps aliases from making a small file huge or endless.
func (c converter) count(line, depth int) error {
	c.values++
	if c.values > maxValues || depth > maxDepth {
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

func isPlain(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Style == 0 }

// isBlank reports whether nothing at all was written in a value's place.
func isBlank(node *yaml.Node) bool { return isPlain(node) && node.Value == "" }

var coreTags = []string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!seq", "!!map"}

func (c converter) convert(node *yaml.Node, key string, line, depth int) (any, error) {
	if err := c.count(line, depth); err != nil {
		return nil, err
	}
	node = withoutAlias(node)
	c.origins[key] = origin{where: c.locate(line), dir: c.dir, typed: node.Value, order: c.values, trusted: c.trusted}
	tagged := node.Style&yaml.TaggedStyle != 0
	switch {
	case tagged && !slices.Contains(coreTags, node.Tag):
		return nil, c.errorf(line, key, "%s is read as a tag; put a text that begins with ! in quotes", node.Tag)
	case node.Kind == yaml.SequenceNode:
		return c.convertSequence(node, key, depth)
	case node.Kind == yaml.MappingNode:
		return c.convertMapping(node, key, depth)
	case isPlain(node):
		return plainValue(node.Value), c.checkComment(node, key)
	case tagged && node.Tag != "!!str":
		return plainValue(node.Value), nil
	}
	return node.Value, nil
}

func (c converter) convertSequence(node *yaml.Node, key string, depth int) (any, error) {
	list := make([]any, len(node.Content))
	for i, child := range node.Content {
		item, err := c.convert(child, join(key, strconv.Itoa(i)), child.Line, depth+1)
		if err != nil {
			return nil, err
		}
		list[i] = item
	}
	return list, nil
}

func (c converter) convertMapping(node *yaml.Node, key string, depth int) (any, error) {
	entries, err := c.entries(node, key, depth)
	if err != nil {
		return nil, err
	}
	mapping := map[string]any{}
	own := c.origins[key]
	for _, e := range entries {
		value, err := c.convert(e.value, join(key, e.name.Value), e.name.Line, depth+1)
		switch {
		case err != nil:
			return nil, err
		case isBlank(withoutAlias(e.value)):
			own.empty = append(own.empty, emptyKey{name: e.name.Value, where: c.locate(e.name.Line)})
		default:
			mapping[e.name.Value] = value
		}
	}
	c.origins[key] = own
	return mapping, nil
}

// entry is a key of a mapping, with its value.
type entry struct{ name, value *yaml.Node }

// entries returns a mapping's, with those of other mappings in place of a merge key (<<). The mapping's own keys
// win, and then those of the first mapping that is merged.
func (c converter) entries(node *yaml.Node, key string, depth int) ([]entry, error) {
	taken := map[string]bool{}
	var own []entry
	for pair := range slices.Chunk(node.Content, 2) {
		e := entry{name: pair[0], value: pair[1]}
		if err := c.checkKey(e, key, own); err != nil {
			return nil, err
		}
		if taken[e.name.Value] {
			return nil, c.errorf(e.name.Line, join(key, e.name.Value), "is set twice")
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

// mergedEntries returns those of all the mappings that a merge key names.
func (c converter) mergedEntries(merge entry, key string, depth int) ([]entry, error) {
	sources := []*yaml.Node{merge.value}
	if list := withoutAlias(merge.value); list.Kind == yaml.SequenceNode {
		sources = list.Content
	}
	var all []entry
	for _, source := range sources {
		source = withoutAlias(source)
		if source.Kind != yaml.MappingNode {
			return nil, c.errorf(merge.name.Line, join(key, "<<"), "must name mappings, as in <<: *a or <<: [*a, *b]")
		}
		c.values += len(source.Content) / 2
		if err := c.count(merge.name.Line, depth); err != nil {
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

// checkKey refuses a key that is more likely a piece of a text. earlier are the entries before it.
func (c converter) checkKey(e entry, parent string, earlier []entry) error {
	if e.name.Kind != yaml.ScalarNode {
		return c.errorf(e.name.Line, parent, "a key must be text; a value that begins with { needs quotes")
	}
	key := join(parent, e.name.Value)
	if isPlain(e.name) && noBreakSpace.MatchString(e.name.Value) {
		return c.errorf(e.name.Line, "", noBreakCause)
	}
	if !isBlank(e.value) {
		return nil
	}
	if numberSign.MatchString(e.name.LineComment) {
		return c.commentError(e.name, key)
	}
	if len(earlier) == 0 || c.hasColon(e.name) {
		return nil
	}
	before := earlier[len(earlier)-1]
	if !isPlain(before.value) || plainValue(before.value.Value) == nil {
		return nil
	}
	return c.errorf(e.name.Line, parent,
		"unknown key %q, or one with no value: a comma ends the value of %s; put a text that holds a comma in quotes, "+
			"and a list in brackets", e.name.Value, before.name.Value)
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
