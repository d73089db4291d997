package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/catalog"
	"github.com/langkern/langkern/internal/check"
)

var update = flag.Bool("update", false, "record new engine versions, components and options in testdata/engines")

// engineRecord is what one version of a built-in plugin does.
type engineRecord struct {
	Code string `json:"code"`
	// Facts has each option's default, and the outputs of each sample, by name.
	Facts map[string]any `json:"facts"`
}

// tolerances allow for last bits that differ between CPUs. Two plugins need more than the default. A solver stops
// anywhere within its own tolerance, and a model's layers add up rounding errors.
var tolerances = map[string]float64{"solvers": 1e-3, "local": 1e-3}

const defaultTolerance = 1e-5

// This test runs every built-in component on fixed samples, and compares what it does with testdata/engines.
func TestAnEngineThatChangesHasANewVersion(t *testing.T) {
	for name, components := range builtins() {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join("testdata", "engines", name+".json")
			want := readRecord(t, path)
			got := observeEngine(t, components())
			if got.Code == want.Code {
				compareFacts(t, got, want, max(tolerances[name], defaultTolerance))
				maps.Copy(got.Facts, want.Facts) // What is recorded for a version never changes.
			}
			if t.Failed() || reflect.DeepEqual(got, want) {
				return
			}

			if !*update {
				t.Fatalf("%s lacks a version, a component or an option; add it with: go test . -update", path)
			}
			writeRecord(t, path, got)
		})
	}
}

func compareFacts(t *testing.T, got, want engineRecord, tolerance float64) {
	for _, name := range slices.Sorted(maps.Keys(want.Facts)) {
		if difference := firstDifference(got.Facts[name], want.Facts[name], tolerance); difference != "" {
			t.Errorf("%s has changed%s. If that is meant, raise the version in main.go, and run: go test . -update",
				name, difference)
		}
	}
}

// firstDifference describes the first difference between two JSON values, or returns "".
func firstDifference(got, want any, tolerance float64) string {
	switch want := want.(type) {
	case float64:
		allowed := tolerance*math.Abs(want) + tolerance/10
		if got, ok := got.(float64); ok && math.Abs(got-want) <= allowed {
			return ""
		}
	case []any:
		if got, ok := got.([]any); ok && len(got) == len(want) {
			for i := range want {
				if difference := firstDifference(got[i], want[i], tolerance); difference != "" {
					return fmt.Sprintf(" [%d]%s", i, difference)
				}
			}
			return ""
		}
	}
	if reflect.DeepEqual(got, want) {
		return ""
	}
	return fmt.Sprintf(": got %.200s, want %.200s", fmt.Sprint(got), fmt.Sprint(want))
}

func TestOnlyLastBitsAreForgiven(t *testing.T) {
	want := []any{"text", []any{0.5}}
	if difference := firstDifference([]any{"text", []any{0.5000001}}, want, defaultTolerance); difference != "" {
		t.Errorf("a last bit counts as a difference%s", difference)
	}
	for _, got := range []any{[]any{"text", []any{0.5001}}, []any{"other", []any{0.5}}, []any{"text"}, nil} {
		if firstDifference(got, want, defaultTolerance) == "" {
			t.Errorf("%v is taken for %v", got, want)
		}
	}
}

// observeEngine returns the record of what a plugin's components do now.
func observeEngine(t *testing.T, components []plugin.Component) engineRecord {
	record := engineRecord{Code: components[0].Code, Facts: map[string]any{}}
	for _, component := range components {
		name := fmt.Sprintf("%s %s", component.Kind, component.Name)
		for option, value := range defaultsOf(t, component) {
			record.Facts[name+": the default of "+option] = value
		}
		for _, options := range sampleOptions(name) {
			record.Facts[name+": the output with "+options] = sampleOutput(t, components, component, options)
		}
	}

	// Going through JSON gives the types that a stored record has.
	encoded := check.Must(json.Marshal(record))(t)
	var decoded engineRecord
	check.OK(t, json.Unmarshal(encoded, &decoded))
	return decoded
}

// defaultsOf returns the default of each of a component's options, as JSON.
func defaultsOf(t *testing.T, component plugin.Component) map[string]string {
	description := check.Must(catalog.Entry(component).Describe())(t)
	var schema struct {
		Properties map[string]struct{ Default json.RawMessage }
	}
	check.OK(t, json.Unmarshal(description.Schema, &schema))
	defaults := map[string]string{}
	for option, property := range schema.Properties {
		defaults[option] = string(property.Default)
	}
	return defaults
}

// readRecord returns an empty record for a plugin that has none yet.
func readRecord(t *testing.T, path string) engineRecord {
	var record engineRecord
	if data, err := os.ReadFile(path); err == nil {
		check.OK(t, json.Unmarshal(data, &record))
	}
	return record
}

// writeRecord puts each fact on a line of its own.
func writeRecord(t *testing.T, path string, record engineRecord) {
	text := fmt.Sprintf(`{"code": %q, "facts": {`, record.Code)
	separator := "\n"
	for _, name := range slices.Sorted(maps.Keys(record.Facts)) {
		key := check.Must(json.Marshal(name))(t)
		value := check.Must(json.Marshal(record.Facts[name]))(t)
		text += fmt.Sprintf("%s%s: %s", separator, key, value)
		separator = ",\n"
	}
	check.File(t, filepath.Dir(path), filepath.Base(path), text+"\n}}\n")
}
