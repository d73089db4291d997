package runner

// This file lets components read copies of the files that their options name. A pool's file is copied so that an
// edit cannot change a sweep halfway. A worker has nothing but copies, which came with the sweep.

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/core/internal/host"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/dataset"
)

// Supplies are what a spec read on the machine where it was first planned.
type Supplies struct {
	// Data is as in [Plan].
	Data map[string]*dataset.Data
	// Copies has the path of a copy of each of [Files], by the file's own path.
	Copies map[string]string
}

// PlanWith plans a spec on a machine that has none of its files. It refuses a spec that names a file which is not
// supplied.
func (r *Runner) PlanWith(ctx context.Context, d *spec.Document, supplies Supplies) (*Plan, error) {
	for _, path := range Files(d.Spec) {
		if supplies.Copies[path] == "" {
			return nil, d.Errorf("", "it names %s, which did not come with it", path)
		}
	}
	in := newInputs()
	in.supplies = &supplies
	if err := rewriteOptions(&d.Spec, in.withCopiedPaths); err != nil {
		return nil, err
	}
	return r.plan(ctx, d, in)
}

// Files lists the files on this machine that a spec's components name. It leaves out programs and weights.
func Files(s spec.Spec) []string {
	var paths []string
	_ = s.EachComponent(func(_ string, _ contract.Kind, c *spec.Component) error {
		paths = append(paths, filesIn(c.Options)...)
		return nil
	})
	return sortedSet(paths)
}

func filesIn(option any) []string {
	var paths []string
	switch value := option.(type) {
	case map[string]any:
		for key, member := range value {
			if key != "command" && key != "model" {
				paths = append(paths, filesIn(member)...)
			}
		}
	case []any:
		for _, item := range value {
			paths = append(paths, filesIn(item)...)
		}
	case string:
		if filepath.IsAbs(value) && isRegularFile(value) {
			paths = append(paths, value)
		}
	}
	return paths
}

// sortedSet returns the different values in order.
func sortedSet(values []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

// keepCopy copies a file to where it lasts as long as the host does, and returns the copy's path.
func (in *inputs) keepCopy(path string, h *host.Host) (string, error) {
	if in.supplies != nil {
		return path, nil // A worker's files are copies already.
	}
	return memoOrError(in, "copy "+path, func() (string, error) {
		dir, err := h.TempDir()
		if err != nil {
			return "", err
		}
		// The copy keeps the name, because readers go by the extension.
		copied := filepath.Join(dir, filepath.Base(path))
		if err := copyFile(path, copied); err != nil {
			return "", err
		}
		in.mu.Lock()
		defer in.mu.Unlock()
		in.copies[path] = copied
		return copied, nil
	})
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

// allCopies returns the path of each copy, by the path of its original.
func (in *inputs) allCopies() map[string]string {
	if in.supplies != nil {
		return in.supplies.Copies
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	return maps.Clone(in.copies)
}

// copyOf returns the path of a file's copy, or the file's own path if it has no copy.
func (in *inputs) copyOf(path string) string {
	if copied := in.allCopies()[path]; copied != "" {
		return copied
	}
	return path
}

// choice returns a component as the host takes it. A proposer is given the copies of its files.
func (in *inputs) choice(kind contract.Kind, c *spec.Component) component.Choice {
	choice := c.Choice()
	if kind == contract.KindProposer {
		choice.Options = in.withCopiedPaths(choice.Options)
	}
	return choice
}

// withCopiedPaths returns a component's options with the paths of the copies in place of the originals'.
func (in *inputs) withCopiedPaths(options []byte) []byte {
	for original, copied := range in.allCopies() {
		options = replaceJSONString(options, original, copied)
	}
	return options
}

// withOriginalPaths undoes [inputs.withCopiedPaths], for options that will be stored or shown.
func (in *inputs) withOriginalPaths(options []byte) []byte {
	for original, copied := range in.allCopies() {
		options = replaceJSONString(options, copied, original)
	}
	return options
}

// rewriteOptions changes the options of each of a spec's components, as JSON.
func rewriteOptions(s *spec.Spec, rewrite func(options []byte) []byte) error {
	return s.EachComponent(func(_ string, _ contract.Kind, c *spec.Component) error {
		return c.SetOptions(rewrite(c.Choice().Options))
	})
}

// replaceJSONString replaces each string in a JSON text that equals from. It leaves longer strings alone.
func replaceJSONString(text []byte, from, to string) []byte {
	quotedFrom, _ := json.Marshal(from) // A string always encodes.
	quotedTo, _ := json.Marshal(to)
	return bytes.ReplaceAll(text, quotedFrom, quotedTo)
}
