package spec

import (
	"cmp"
	"strconv"
	"strings"
)

// layer is one file, or one override, as plain values. A nil value removes a key.
type layer struct {
	tree map[string]any
	// origins has the origin of each value in the tree, by its dotted key. The root's key is "".
	origins map[string]origin
	// dir is the folder that relative paths start from.
	dir string
	// where turns a line number into the place that a message names.
	where func(line int) string
	// valueCount is the number of values in the tree, with aliases expanded.
	valueCount int
	// trusted is as in [origin], for all of the layer's values.
	trusted bool
	// key and value are the one thing that an override sets. A file has no key.
	key   string
	value any
}

// origin says where and how a value was written.
type origin struct {
	// where is FILE:LINE, or the --set flag.
	where string
	// dir is the folder that a relative path in the value starts from.
	dir string
	// literal is a scalar as it was typed: 1.10, not 1.1.
	literal string
	// order is the value's position among those of its file.
	order int
	// trusted says that the user asked for the value on the command line: in --set, or by naming a built-in
	// spec or part there. Any file on disk may have come from someone else.
	trusted bool
	// intermediate says that an override only passes through this key, as chain.steps=3 does through chain.
	intermediate bool
	// scalarAsList says that a scalar stands for a list of one.
	scalarAsList bool
	// userWhere is the last place where the user wrote this key, even if a built-in part added to it later.
	userWhere string
	// empty has the keys of a mapping that were written but had no effect. They must still be known keys.
	empty []emptyKey
}

func (o origin) isBuiltin() bool { return strings.HasPrefix(o.dir, builtinPrefix) }

// lastUserWhere returns the last place where the user wrote the key, or "" if only built-in parts have.
func (o origin) lastUserWhere() string {
	if o.isBuiltin() {
		return o.userWhere
	}
	return cmp.Or(o.userWhere, o.where)
}

// emptyKey is a key with nothing after it, or with a null that found nothing to remove.
type emptyKey struct {
	name   string
	where  string
	isNull bool
}

// errorIn returns an error about the key, which is in the mapping at parent.
func (k emptyKey) errorIn(parent, message string) error {
	return &Error{Where: k.where, Key: joinKey(parent, k.name), Message: message}
}

// noValue is the message for a key with nothing after it, in a place where any name may be a key.
const noValue = "unknown key, or one with no value"

// trust marks all of a layer's values as trusted.
func (l *layer) trust() {
	l.trusted = true
	for key, o := range l.origins {
		o.trusted = true
		l.origins[key] = o
	}
}

// set makes the layer an override that sets one value at a path.
func (l *layer) set(path []string, value any) {
	l.key = strings.Join(path, ".")
	l.value = value
	l.tree = nestUnder(path, value)
	leaf := l.origins[l.key]
	for i := 1; i < len(path); i++ {
		parent := strings.Join(path[:i], ".")
		l.origins[parent] = origin{where: leaf.where, dir: leaf.dir, intermediate: true}
	}
}

// nestUnder returns {a: {b: value}} for the path a, b.
func nestUnder(path []string, value any) map[string]any {
	if len(path) > 1 {
		value = nestUnder(path[1:], value)
	}
	return map[string]any{path[0]: value}
}

// joinKey joins two dotted keys, either of which may be empty.
func joinKey(parent, key string) string {
	if parent == "" || key == "" {
		return parent + key
	}
	return parent + "." + key
}

// indexKey returns the key of entry i of the list at a key.
func indexKey(key string, i int) string { return joinKey(key, strconv.Itoa(i)) }

// walk visits a value and all that it holds. It passes each one's dotted path, relative to the value.
func walk(value any, visit func(path string)) {
	var descend func(path string, value any)
	descend = func(path string, value any) {
		visit(path)
		switch v := value.(type) {
		case map[string]any:
			for name, member := range v {
				descend(joinKey(path, name), member)
			}
		case []any:
			for i, item := range v {
				descend(indexKey(path, i), item)
			}
		}
	}
	descend("", value)
}

// asList lets one value stand for a list of one.
func asList(value any) []any {
	list, isList := value.([]any)
	if value != nil && !isList {
		return []any{value}
	}
	return list
}
