package spec

// This file reads the keys under sweep, and turns them into axes. They do not merge like other keys: their order
// counts, a null among their values is kept for the variant, and each value keeps its own place in its file.

import (
	"slices"
	"strings"
)

// maxSweepEntries bounds the keys of a grid, the keys of a zip, and the cases.
const maxSweepEntries = 1000

// caseKey is the key in [Params] whose value names an entry of sweep.cases.
const caseKey = "case"

// sweep is what all the layers together say under the key sweep.
type sweep struct {
	grid, zip, cases           []sweepValue
	include, exclude, baseline sweepValue
}

var sweepKeys = []string{"baseline", "cases", "exclude", "grid", "include", "zip"}

// isUse reports whether a swept key names parts. To sweep several lists of parts, a spec writes use.A, use.B and so on.
func isUse(key string) bool { return key == "use" || strings.HasPrefix(key, "use.") }

func readSweep(layers []*layer) (*sweep, error) {
	s := &sweep{}
	for _, l := range layers {
		value, set := l.tree["sweep"]
		if !set {
			continue
		}
		if value == nil {
			s = &sweep{}
			continue
		}
		if err := s.merge(sweepValue{key: "sweep", value: value, from: l}); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// merge applies what one layer has under sweep.
func (s *sweep) merge(root sweepValue) error {
	for _, empty := range root.emptyKeys() {
		if !slices.Contains(sweepKeys, empty.name) {
			return empty.errorIn("sweep", unknownKey("sweep", empty.name, sweepKeys))
		}
	}
	members, err := root.membersWithValues()
	if err != nil {
		return err
	}
	for _, member := range members {
		if err := s.mergeMember(member); err != nil {
			return err
		}
	}
	return nil
}

func (s *sweep) mergeMember(v sweepValue) error {
	switch v.name {
	case "grid":
		return mergeSweepEntries(&s.grid, v, sweepValue.leaves)
	case "zip":
		return mergeSweepEntries(&s.zip, v, sweepValue.leaves)
	case "cases":
		return mergeSweepEntries(&s.cases, v, s.readCases)
	case "include":
		s.include = v
	case "exclude":
		s.exclude = v
	case "baseline":
		s.baseline = v
	default:
		return v.errorf("%s", unknownKey("sweep", v.name, sweepKeys))
	}
	return nil
}

// readCases lists one layer's cases. A bare name is a case that changes no key, and so is a null that has no
// earlier case to remove.
func (s *sweep) readCases(v sweepValue) ([]sweepValue, error) {
	cases, err := v.membersWithValues()
	if err != nil {
		return nil, err
	}
	for i, c := range cases {
		if c.value == nil && indexOfName(s.cases, c.name) < 0 {
			cases[i].value = map[string]any{}
		}
	}
	for _, empty := range v.emptyKeys() {
		if indexOfName(s.cases, empty.name) < 0 {
			cases = append(cases, v.child(empty.name, map[string]any{}))
		}
	}
	sortAsWritten(cases)
	return cases, nil
}

func indexOfName(values []sweepValue, name string) int {
	return slices.IndexFunc(values, func(v sweepValue) bool { return v.name == name })
}

// mergeSweepEntries overrides earlier entries with those that list finds in v, a later layer's grid, zip or cases.
// A null entry removes the earlier one of its name. If v itself is null, it removes them all.
func mergeSweepEntries(entries *[]sweepValue, v sweepValue, list func(sweepValue) ([]sweepValue, error)) error {
	if v.value == nil {
		*entries = nil
		return nil
	}
	later, err := list(v)
	if err != nil {
		return err
	}
	for _, entry := range later {
		i := indexOfName(*entries, entry.name)
		switch {
		case i < 0 && entry.value == nil:
			return entry.errorf("unknown key: it is not swept, so null removes nothing; to sweep null, write [null]")
		case i < 0:
			*entries = append(*entries, entry)
		case entry.value == nil:
			*entries = slices.Delete(*entries, i, i+1)
		default:
			(*entries)[i] = entry
		}
		if len(*entries) > maxSweepEntries {
			return v.errorf("may have at most %d entries", maxSweepEntries)
		}
	}
	return nil
}

// axis is one dimension of a sweep. A variant takes one point from each axis.
type axis []point

// point is one position on an axis.
type point struct {
	// sets has the values that it sets in the spec.
	sets []sweepValue
	// params has the values that results show for it. They equal sets, except that a case shows only its name.
	params []sweepValue
}

// axes returns an axis for each key of the grid, then one for the zip, and then one for the cases.
func (s *sweep) axes() ([]axis, error) {
	groups := slices.Collect(slices.Chunk(s.grid, 1))
	if len(s.zip) > 0 {
		groups = append(groups, s.zip)
	}
	var axes []axis
	for _, keys := range groups {
		zipped, err := zipAxis(keys)
		if err != nil {
			return nil, err
		}
		axes = append(axes, zipped)
	}

	var cases axis
	for _, c := range s.cases {
		sets, err := c.members()
		if err != nil {
			return nil, err
		}
		name := sweepValue{name: caseKey, key: c.key, value: c.name, from: c.from}
		cases = append(cases, point{sets: sets, params: []sweepValue{name}})
	}
	if len(cases) > 0 {
		axes = append(axes, cases)
	}

	if err := checkSweptKeys(axes); err != nil {
		return nil, err
	}
	return axes, nil
}

// zipAxis returns the axis whose point i sets each key to its value i.
func zipAxis(keys []sweepValue) (axis, error) {
	points := make(axis, len(keys[0].items()))
	for _, key := range keys {
		values := key.items()
		if len(values) == 0 {
			return nil, key.errorf("needs at least one value")
		}
		if len(values) != len(points) {
			return nil, key.errorf("has %d values, and %s has %d; zipped lists must be equally long",
				len(values), keys[0].name, len(points))
		}
		for i, value := range values {
			points[i].sets = append(points[i].sets, value)
			points[i].params = points[i].sets
		}
	}
	return points, nil
}

// includedPoints returns a point for each entry of sweep.include. Each is a whole variant.
func (s *sweep) includedPoints() ([]point, error) {
	var points []point
	for _, entry := range s.include.items() {
		sets, err := entry.members()
		if err != nil {
			return nil, err
		}
		p := point{sets: sets, params: sets}
		if err := checkSweptKeys([]axis{{p}}); err != nil {
			return nil, err
		}
		points = append(points, p)
	}
	return points, nil
}

// checkSweptKeys refuses a key that cannot be swept, or that two axes set.
func checkSweptKeys(axes []axis) error {
	axisOfKey := map[string]int{}
	for i, points := range axes {
		for _, p := range points {
			for _, v := range withLeaves(p.sets) {
				path := strings.Split(v.name, ".")
				other, seen := axisOfKey[v.name]
				sweptTwice := seen && other != i
				switch {
				case slices.Contains(path, "") || len(path) > maxDepth:
					return v.errorf("is not a key such as chain.accept")
				case slices.Contains(experimentKeys, path[0]):
					return v.errorf("cannot be swept: %s concerns the whole sweep", path[0])
				case sweptTwice && isUse(v.name):
					return v.errorf("%s is swept twice; name each axis of parts, as in use.task and use.stack", v.name)
				case sweptTwice:
					return v.errorf("%s is swept twice", v.name)
				}
				axisOfKey[v.name] = i
			}
		}
	}
	return nil
}

// withLeaves adds the keys within any mappings, so that chain: {steps: 3} is seen to conflict with chain.steps.
func withLeaves(sets []sweepValue) []sweepValue {
	all := slices.Clone(sets)
	for _, v := range sets {
		leaves, _ := v.leaves() // A value that is no mapping has none.
		all = append(all, withNamePrefix(v.name, leaves)...)
	}
	return all
}
