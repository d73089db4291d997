package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Error is a fault in a spec, or in an input that it names.
type Error struct {
	// Where is FILE:LINE, or the flag that set the value.
	Where string
	// Key is the dotted path of the value, if the fault has one.
	Key     string
	Message string
}

func (e *Error) Error() string {
	return strings.Join(slices.DeleteFunc([]string{e.Where, e.Key, e.Message}, func(s string) bool { return s == "" }), ": ")
}

// Errorf returns an [Error] at the place that set a key, or else the nearest key above it. The user cannot edit
// a built-in part, so its faults go to where they wrote the same key, or else to where they chose their parts.
func (d *Document) Errorf(key, format string, args ...any) error {
	o := d.origin(key)
	fault := &Error{Where: o.where, Key: key, Message: fmt.Sprintf(format, args...)}
	if !o.isBuiltin() {
		return fault
	}
	fault.Where = cmp.Or(o.userWhere, d.partsWhere, o.where)
	if _, exact := d.origins[key]; exact && o.typed != "" && fault.Where != o.where {
		part, _, _ := strings.Cut(strings.TrimPrefix(o.where, builtin), ".yaml")
		fault.Message += " (this key comes from the part " + part + ")"
	}
	return fault
}

func (d *Document) origin(key string) origin {
	for {
		if o, ok := d.origins[key]; ok || key == "" {
			return o
		}
		key = key[:max(0, strings.LastIndex(key, "."))]
	}
}

// Choices ends a message about an unknown name with the likely one, and all the valid ones.
func Choices(name string, valid []string) string {
	if len(valid) == 0 {
		return "there are none"
	}
	list := "the choices are " + strings.Join(valid, ", ")
	nearest := slices.MinFunc(valid, func(a, b string) int { return distance(name, a) - distance(name, b) })
	if distance(name, nearest) <= min(2, len(nearest)/2) {
		return "did you mean " + nearest + "? (" + list + ")"
	}
	return list
}

// distance is Levenshtein's, without regard to case.
func distance(a, b string) int {
	a, b = strings.ToLower(a), strings.ToLower(b)
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
