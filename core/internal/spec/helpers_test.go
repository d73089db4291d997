package spec

import (
	"errors"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/internal/host"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

// minimalSpec has four lines, so a text that is added to it begins on line 5.
const minimalSpec = "name: t\ntask:\n  description: Reviews.\n  labels: [bad, good]\n"

// load returns the first variant of a spec, which it writes to t.yaml.
func load(t *testing.T, text string, sets ...string) (*Document, error) {
	t.Helper()
	return loadFirst(check.File(t, t.TempDir(), "t.yaml", text), sets)
}

func loadFirst(name string, sets []string) (*Document, error) {
	e, err := Load(name, sets)
	if err != nil {
		return nil, err
	}
	return e.Variants[0].Document()
}

// loadExperiment loads minimalSpec with a text added.
func loadExperiment(t *testing.T, text string, sets ...string) (*Experiment, error) {
	t.Helper()
	return Load(check.File(t, t.TempDir(), "t.yaml", minimalSpec+text), sets)
}

func variantSpecs(t *testing.T, e *Experiment) (out []Spec) {
	t.Helper()
	for _, v := range e.Variants {
		out = append(out, check.Must(v.Document())(t).Spec)
	}
	return out
}

// mustLoad is like loadExperiment, but ends the test on an error.
func mustLoad(t *testing.T, text string, sets ...string) *Experiment {
	t.Helper()
	return check.Must(loadExperiment(t, text, sets...))(t)
}

// variantNames joins the names of an experiment's variants with |.
func variantNames(e *Experiment) string {
	var names []string
	for _, v := range e.Variants {
		names = append(names, v.Params.Name(e.Keys))
	}
	return strings.Join(names, "|")
}

// loadChecked also checks the kernel's options, as those of a plugin that takes a number and a text.
func loadChecked(t *testing.T, text string, sets ...string) (*Experiment, error) {
	t.Helper()
	e, err := Load(check.File(t, t.TempDir(), "t.yaml", text), sets)
	if err != nil {
		return nil, err
	}
	describe := func(contract.Kind, string, host.Controls) (contract.Description, error) {
		return contract.Description{Schema: []byte(`{"type": "object", "additionalProperties": false,
			"properties": {"gamma": {"type": ["number", "string"]}, "revision": {"type": "string"}}}`)}, nil
	}
	for _, v := range e.Variants {
		d := check.Must(v.Document())(t)
		if err := d.CheckOptions("kernel", contract.KindKernel, &d.Spec.Kernel, describe); err != nil {
			return nil, err
		}
	}
	return e, nil
}

// wantSpecError expects an [*Error] whose message holds a text.
func wantSpecError(t *testing.T, err error, text string) {
	t.Helper()
	check.Fails(t, err, text)
	if !errors.As(err, new(*Error)) {
		t.Errorf("got a %T for %q, want an *Error", err, text)
	}
}
