package spec

import (
	"slices"
	"strconv"
	"strings"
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
	// passing says that an override only goes through this key, on its way to one below.
	passing bool
	// lone says that a scalar stands for a list of one.
	lone bool
	// userWhere is the last place where the user wrote this key, even if a built-in part added to it later.
	userWhere string
	// empty has the keys of a mapping that were written, and had no effect. They must still be known keys.
	empty []emptyKey
}

// emptyKey is a key with nothing after it, or with a null that found nothing to remove.
type emptyKey struct {
	name   string
	where  string
	isNull bool
}

// noValue is the message for a key with nothing after it, in a place where any name may be a key.
const noValue = "unknown key, or one with no value"

func (o origin) isBuiltin() bool { return strings.HasPrefix(o.dir, builtin) }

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

// walk visits a value and all that it holds, each with its dotted path from the value.
func walk(value any, visit func(path string)) {
	var descend func(path string, value any)
	descend = func(path string, value any) {
		visit(path)
		switch v := value.(type) {
		case map[string]any:
			for name, member := range v {
				descend(join(path, name), member)
			}
		case []any:
			for i, item := range v {
				descend(join(path, strconv.Itoa(i)), item)
			}
		}
	}
	descend("", value)
}

// trust marks all of a layer's values as trusted.
func (l *layer) trust() {
	l.trusted = true
	for key, o := range l.origins {
		o.trusted = true
		l.origins[key] = o
	}
}

// set makes the layer one that sets a value at a path.
func (l *layer) set(path []string, value any) {
	l.key = strings.Join(path, ".")
	l.value = value
	leaf := l.origins[l.key]
	for i, name := range slices.Backward(path) {
		l.tree = map[string]any{name: value}
		value = l.tree
		if i > 0 {
			l.origins[strings.Join(path[:i], ".")] = origin{where: leaf.where, dir: leaf.dir, passing: true}
		}
	}
}
