package export

// This file has the columns that say which run a row of a tidy table belongs to.

import (
	"maps"
	"math"
	"reflect"
	"slices"

	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/store"
)

// column has the same value in all the rows of a run. That is a pointer, and nil stands for null.
type column struct {
	name    string
	isSwept bool
	value   func(variantRun) any
}

// leadingColumns are the first of every table.
func leadingColumns(s *store.Summary) []column {
	columns := []column{
		{name: "run_id", value: func(r variantRun) any { return &r.ID }},
		{name: "task", value: func(r variantRun) any { return &r.variant.Task }},
		{name: "seed", value: func(r variantRun) any { return new(int64(r.Seed)) }},
	}
	for _, key := range sweptKeys(s) {
		columns = append(columns, column{name: key, isSwept: true, value: sweptValue(s.Variants, key)})
	}
	return columns
}

// sweptKeys has the keys that name the variants, and then any that only choose the task.
func sweptKeys(s *store.Summary) []string {
	keys := slices.Clone(s.Keys)
	for _, v := range s.Variants {
		for _, key := range slices.Sorted(maps.Keys(v.Params)) {
			if !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// sweptValue keeps whole numbers, other numbers and booleans as they are, if all of a key's values are of one of those
// types. Otherwise it gives them as the report writes them.
func sweptValue(variants []store.Variant, key string) func(variantRun) any {
	var values []any
	for _, v := range variants {
		if value, isSet := v.Params[key]; isSet {
			values = append(values, value)
		}
	}
	switch {
	case all(values, isWholeNumber):
		return converted(key, func(value any) int64 { return int64(as[float64](value)) })
	case all(values, is[float64]):
		return converted(key, as[float64])
	case all(values, is[bool]):
		return converted(key, as[bool])
	}
	return converted(key, spec.Text)
}

func converted[T any](key string, convert func(any) T) func(variantRun) any {
	return func(r variantRun) any {
		value, isSet := r.variant.Params[key]
		if !isSet {
			return (*T)(nil)
		}
		return new(convert(value))
	}
}

func all(values []any, test func(any) bool) bool {
	return !slices.ContainsFunc(values, func(value any) bool { return !test(value) })
}

func is[T any](value any) bool { return reflect.TypeOf(value) == reflect.TypeFor[T]() }

func as[T any](value any) T {
	typed, _ := value.(T)
	return typed
}

// isWholeNumber takes a value from JSON, in which every number is a float64.
func isWholeNumber(value any) bool {
	const largestExact = 1 << 53
	number := as[float64](value)
	return is[float64](value) && number == math.Trunc(number) && math.Abs(number) <= largestExact
}

// measureColumns has a column for each number that any of the runs has.
func measureColumns(runs []variantRun) []column {
	var columns []column
	for _, r := range runs {
		for _, m := range r.measures() {
			if !slices.ContainsFunc(columns, func(c column) bool { return c.name == m.name }) {
				columns = append(columns, column{name: m.name, value: func(r variantRun) any { return r.find(m.name) }})
			}
		}
	}
	return columns
}

func (r variantRun) find(name string) *float64 {
	for _, m := range r.measures() {
		if m.name == name {
			return &m.value
		}
	}
	return nil
}
