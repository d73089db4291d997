package spec

// This file reads the keys under sweep. They do not merge like others: their order counts, a null
// among their values is kept for the variant, and each value keeps its own place in its file.

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// written is a value as some layer has it, under the key at. name is its last key there.
type written struct {
	name, at string
	value    any
	from     *layer
	// lone says that the value stands for a list of one.
	lone bool
}

func (w written) errorf(format string, args ...any) error {
	d := Document{origins: w.from.origins}
	return d.Errorf(w.at, format, args...)
}

func (w written) child(name string, value any) written {
	return written{name: name, at: join(w.at, name), value: value, from: w.from}
}

// emptyKeys returns those of a mapping that have nothing after them.
func (w written) emptyKeys() []emptyKey { return w.from.origins[w.at].empty }

// members returns a mapping's, in the order they were written. Each must have a value.
func (w written) members() ([]written, error) {
	if empty := w.emptyKeys(); len(empty) > 0 {
		return nil, &Error{Where: empty[0].where, Key: join(w.at, empty[0].name), Message: noValue}
	}
	return w.membersWithValues()
}

func (w written) membersWithValues() (out []written, _ error) {
	mapping, ok := w.value.(map[string]any)
	if !ok {
		return nil, w.errorf("must be a mapping of keys")
	}
	for _, name := range slices.Sorted(maps.Keys(mapping)) {
		out = append(out, w.child(name, mapping[name]))
	}
	sortAsWritten(out)
	return out, nil
}

func sortAsWritten(members []written) {
	slices.SortStableFunc(members, func(a, b written) int {
		return cmp.Compare(a.from.origins[a.at].order, b.from.origins[b.at].order)
	})
}

// leaves returns the members that are no mappings, at any depth, under their dotted keys.
func (w written) leaves() (out []written, _ error) {
	members, err := w.members()
	for _, m := range members {
		if _, nested := m.value.(map[string]any); !nested {
			out = append(out, m)
			continue
		}
		below, err := m.leaves()
		if err != nil {
			return nil, err
		}
		for _, leaf := range below {
			leaf.name = m.name + "." + leaf.name
			out = append(out, leaf)
		}
	}
	return out, err
}

// items returns a list's, or else the value alone, each under the list's own name.
func (w written) items() []written {
	list, isList := w.value.([]any)
	if !isList && w.value != nil {
		w.lone = true
		return []written{w}
	}
	out := make([]written, len(list))
	for i, value := range list {
		out[i] = written{name: w.name, at: join(w.at, strconv.Itoa(i)), value: value, from: w.from}
	}
	return out
}

// layer returns the override that sets the value under its name.
func (w written) layer() *layer {
	key := w.name
	if isUse(key) {
		key = "use"
	}
	l := &layer{origins: map[string]origin{}, dir: w.from.dir, locate: w.from.locate, trusted: w.from.trusted}
	walk(w.value, func(path string) {
		o := w.from.origins[join(w.at, path)]
		o.lone = w.lone
		l.origins[join(key, path)] = o
		l.values++
	})
	l.set(strings.Split(key, "."), w.value)
	return l
}

// isUse reports whether a swept key names parts. Several axes of parts are use.A, use.B and so on.
func isUse(key string) bool { return key == "use" || strings.HasPrefix(key, "use.") }

// sweep is what the layers say under that key.
type sweep struct {
	grid, zip, cases           []written
	include, exclude, baseline written
}

var sweepKeys = []string{"baseline", "cases", "exclude", "grid", "include", "zip"}

func readSweep(layers []*layer) (s sweep, _ error) {
	for _, l := range layers {
		value, set := l.tree["sweep"]
		if set && value == nil {
			s = sweep{}
		}
		if value == nil {
			continue
		}
		whole := written{at: "sweep", value: value, from: l}
		for _, empty := range whole.emptyKeys() {
			if !slices.Contains(sweepKeys, empty.name) {
				message := unknownKey("sweep", empty.name, sweepKeys)
				return s, &Error{Where: empty.where, Key: join("sweep", empty.name), Message: message}
			}
		}
		members, err := whole.membersWithValues()
		for i := 0; i < len(members) && err == nil; i++ {
			err = s.read(members[i])
		}
		if err != nil {
			return s, err
		}
	}
	return s, nil
}

func (s *sweep) read(w written) error {
	switch w.name {
	case "grid":
		return update(&s.grid, w, written.leaves)
	case "zip":
		return update(&s.zip, w, written.leaves)
	case "cases":
		return update(&s.cases, w, s.readCases)
	case "include":
		s.include = w
	case "exclude":
		s.exclude = w
	case "baseline":
		s.baseline = w
	default:
		return w.errorf("%s", unknownKey("sweep", w.name, sweepKeys))
	}
	return nil
}

// readCases takes a bare name as a case that changes no key. So it does a null that has no case to remove.
func (s *sweep) readCases(w written) ([]written, error) {
	cases, err := w.membersWithValues()
	isNew := func(name string) bool {
		return !slices.ContainsFunc(s.cases, func(known written) bool { return known.name == name })
	}
	for i, c := range cases {
		if c.value == nil && isNew(c.name) {
			cases[i].value = map[string]any{}
		}
	}
	for _, empty := range w.emptyKeys() {
		if isNew(empty.name) {
			cases = append(cases, w.child(empty.name, map[string]any{}))
		}
	}
	sortAsWritten(cases)
	return cases, err
}

// update lays a later layer's entries over the earlier ones. A null removes one, or all.
func update(entries *[]written, w written, list func(written) ([]written, error)) error {
	if w.value == nil {
		*entries = nil
		return nil
	}
	later, err := list(w)
	for _, entry := range later {
		switch i := slices.IndexFunc(*entries, func(e written) bool { return e.name == entry.name }); {
		case i < 0 && entry.value != nil:
			*entries = append(*entries, entry)
		case i >= 0 && entry.value != nil:
			(*entries)[i] = entry
		case i >= 0:
			*entries = slices.Delete(*entries, i, i+1)
		default:
			return entry.errorf("unknown key: it is not swept, so null removes nothing; to sweep null, write [null]")
		}
		if len(*entries) > maxEntries {
			return w.errorf("may have at most %d entries", maxEntries)
		}
	}
	return err
}

// maxEntries bounds the keys of a grid or a zip, and the cases.
const maxEntries = 1000

// point is one position on an axis: what it sets, and what results say of it.
type point struct{ sets, params []written }

// axes returns those of the grid, then the zip, then the cases.
func (s sweep) axes() (axes [][]point, _ error) {
	for _, key := range s.grid {
		axis, err := zipped([]written{key})
		if axes = append(axes, axis); err != nil {
			return nil, err
		}
	}
	if len(s.zip) > 0 {
		axis, err := zipped(s.zip)
		if axes = append(axes, axis); err != nil {
			return nil, err
		}
	}
	var cases []point
	for _, c := range s.cases {
		sets, err := c.members()
		if err != nil {
			return nil, err
		}
		name := written{name: CaseKey, at: c.at, value: c.name, from: c.from}
		cases = append(cases, point{sets: sets, params: []written{name}})
	}
	if len(cases) > 0 {
		axes = append(axes, cases)
	}
	return axes, checkKeys(axes)
}

func zipped(keys []written) ([]point, error) {
	axis := make([]point, len(keys[0].items()))
	for _, key := range keys {
		values := key.items()
		switch {
		case len(values) == 0:
			return nil, key.errorf("needs at least one value")
		case len(values) != len(axis):
			return nil, key.errorf("has %d values, and %s has %d; zipped lists must be equally long", len(values), keys[0].name, len(axis))
		}
		for i, value := range values {
			axis[i].sets = append(axis[i].sets, value)
			axis[i].params = axis[i].sets
		}
	}
	return axis, nil
}

// checkKeys refuses a key that cannot be swept, or that two axes set.
func checkKeys(axes [][]point) error {
	owner := map[string]int{}
	for i, axis := range axes {
		for _, p := range axis {
			for _, w := range withLeaves(p.sets) {
				path := strings.Split(w.name, ".")
				switch other, taken := owner[w.name]; {
				case slices.Contains(path, "") || len(path) > maxDepth:
					return w.errorf("is not a key such as chain.accept")
				case slices.Contains(outerKeys, path[0]):
					return w.errorf("cannot be swept: %s concerns the whole sweep", path[0])
				case taken && other != i:
					return w.errorf("%s is swept twice%s", w.name, map[bool]string{true: "; name each axis of parts, as in use.task and use.stack"}[isUse(w.name)])
				}
				owner[w.name] = i
			}
		}
	}
	return nil
}

// withLeaves adds the keys within any mappings, so that chain: {steps: 3} meets chain.steps.
func withLeaves(sets []written) []written {
	all := slices.Clone(sets)
	for _, w := range sets {
		leaves, _ := w.leaves()
		for _, leaf := range leaves {
			leaf.name = w.name + "." + leaf.name
			all = append(all, leaf)
		}
	}
	return all
}

// filter returns a mapping as values to match.
func (e *Experiment) filter(w written) (Params, error) {
	if _, err := w.leaves(); err != nil {
		return nil, err
	}
	members, err := w.members()
	if err == nil && len(members) == 0 {
		err = w.errorf("needs a swept key and its value")
	}
	wanted := Params{}
	for _, m := range members {
		wanted[m.name] = e.param(m)
	}
	return wanted, err
}

// Unmatched says that a filter matches no variant.
func (e *Experiment) Unmatched() string {
	if len(e.Keys) == 0 {
		return "matches nothing, since nothing is swept"
	}
	const most = 12
	var keys []string
	for _, key := range e.Keys {
		var values []string
		for _, v := range e.Variants {
			if value, set := v.Params[key]; set && len(values) < most && !slices.Contains(values, Text(value)) {
				values = append(values, Text(value))
			}
		}
		keys = append(keys, fmt.Sprintf("%s (%s)", key, strings.Join(values, ", ")))
	}
	return "matches no variant; the swept keys are " + strings.Join(keys, ", ")
}
