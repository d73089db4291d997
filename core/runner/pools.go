package runner

// This file reads the files of pool proposers. The plugin reads them too, but the core must compare
// their texts with the evaluation rows, and must give every run of a sweep the same rows.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"github.com/langkern/langkern/core/dataset"
	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/spec"
)

// pool is the file of a pool proposer.
type pool struct {
	// key is where the spec names the file.
	key    string
	source dataset.Source
	data   *dataset.Data
}

// findPools lists the pools in a proposer, which may be a mixture.
func findPools(key string, proposer spec.Component) (pools []pool) {
	var options struct {
		dataset.Options
		File, Label, Sheet string
		Text               []string
		Command            []string
		Proposers          []spec.Component
	}
	if json.Unmarshal(proposer.Choice().Options, &options) != nil || len(options.Command) > 0 {
		return nil // it is no built-in proposer
	}
	if proposer.Plugin == "pool" {
		source := dataset.Source{
			File: options.File, Text: options.Text, Label: options.Label, Sheet: options.Sheet,
			Options: options.Options,
		}
		return []pool{{key: key + ".file", source: source}}
	}
	for i, part := range options.Proposers {
		pools = append(pools, findPools(fmt.Sprint(key, ".proposers.", i), part)...)
	}
	return pools
}

// readPools copies each pool's file, and reads the copy as the plugin will.
func (p *Plan) readPools(ctx context.Context) error {
	p.pools = findPools("proposer", p.Spec.Proposer)
	for i := range p.pools {
		pool := &p.pools[i]
		pool.source.Pair = p.task.Pair
		var err error
		key := fmt.Sprintf("pool %s %q", sourceKey(pool.source), p.task.Labels)
		pool.data, err = once(p.inputs, key, func() (*dataset.Data, error) { return p.readPool(ctx, pool.source) })
		if err != nil {
			return p.document.Errorf(pool.key, "%v", err)
		}
	}
	return nil
}

func (p *Plan) readPool(ctx context.Context, source dataset.Source) (*dataset.Data, error) {
	name := source.File
	copied, err := p.inputs.keepCopy(name, p.runner.Host)
	if err != nil {
		return nil, err
	}
	var labels *dataset.Labels
	if source.Label != "" {
		labels, err = dataset.NewLabels(p.task.Labels, make([]string, len(p.task.Labels)))
	}
	if err != nil {
		return nil, err
	}
	return dataset.Reader{Open: func(string) (fs.File, error) { return os.Open(copied) }}.Read(ctx, source, labels)
}

// keepCopy copies a file to where it lasts as long as the host, and returns the copy's path.
func (in *inputs) keepCopy(path string, h *host.Host) (string, error) {
	if in.supplies != nil {
		return path, nil // a worker's files are copies already
	}
	return once(in, "copy "+path, func() (string, error) {
		dir, err := h.TempDir()
		if err != nil {
			return "", err
		}
		copied := filepath.Join(dir, filepath.Base(path)) // readers go by the extension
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

// allCopies returns the path of each copy by that of its original.
func (in *inputs) allCopies() map[string]string {
	if in.supplies != nil {
		return in.supplies.Copies
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	return maps.Clone(in.copies)
}

// copyOf returns the path of a file's copy, or its own if it has none.
func (in *inputs) copyOf(path string) string {
	if copied := in.allCopies()[path]; copied != "" {
		return copied
	}
	return path
}

// choice returns a component as the host takes it. A proposer gets the copies of its files.
func (in *inputs) choice(kind plugin.Kind, c *spec.Component) host.Choice {
	choice := c.Choice()
	if kind == plugin.KindProposer {
		for path, copied := range in.allCopies() {
			choice.Options = replace(choice.Options, path, copied)
		}
	}
	return choice
}
