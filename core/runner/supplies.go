package runner

// This file lets a plan be made on a machine that has none of the spec's files.

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/langkern/langkern/core/dataset"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/spec"
)

// Supplies are what a spec read where it was first planned.
type Supplies struct {
	// Data is as in [Plan].
	Data map[string]*dataset.Data
	// Copies has the path of a copy of each of [Files], by its own path.
	Copies map[string]string
}

// Files lists those on this machine that a spec's components name, but for programs and weights.
func Files(s spec.Spec) (paths []string) {
	var visit func(value any)
	visit = func(value any) {
		switch v := value.(type) {
		case map[string]any:
			for key, member := range v {
				if key != "command" && key != "model" {
					visit(member)
				}
			}
		case []any:
			for _, item := range v {
				visit(item)
			}
		case string:
			if info, err := os.Stat(v); err == nil && filepath.IsAbs(v) && info.Mode().IsRegular() {
				paths = append(paths, v)
			}
		}
	}
	_ = s.EachComponent(func(_ string, _ plugin.Kind, c *spec.Component) error {
		visit(c.Options)
		return nil
	})
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}

// PlanWith checks a spec against this machine's plugins. It refuses one that names a file which is not supplied.
func (r *Runner) PlanWith(ctx context.Context, d *spec.Document, supplies Supplies) (*Plan, error) {
	for _, path := range Files(d.Spec) {
		if supplies.Copies[path] == "" {
			return nil, d.Errorf("", "it names %s, which did not come with it", path)
		}
	}
	err := repath(&d.Spec, func(options []byte) []byte {
		for path, copied := range supplies.Copies {
			options = replace(options, path, copied)
		}
		return options
	})
	if err != nil {
		return nil, err
	}
	in := newInputs()
	in.supplies = &supplies
	return r.plan(ctx, d, in)
}

// asNamed returns a component's options with the paths that its spec had, in place of those of copies.
func (in *inputs) asNamed(options []byte) []byte {
	for path, copied := range in.allCopies() {
		options = replace(options, copied, path)
	}
	return options
}

func repath(s *spec.Spec, change func(options []byte) []byte) error {
	return s.EachComponent(func(_ string, _ plugin.Kind, c *spec.Component) error {
		return c.SetOptions(change(c.Choice().Options))
	})
}

// replace changes whole strings in JSON.
func replace(text []byte, from, to string) []byte {
	old, _ := json.Marshal(from)
	next, _ := json.Marshal(to)
	return bytes.ReplaceAll(text, old, next)
}
