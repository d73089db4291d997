package runner

// This file reads the files of pool proposers. The plugin reads them too, but the core has to compare their texts
// with the evaluation rows, and has to give every run of a sweep the same rows.

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"

	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/internal/dataset"
)

// pool is the file of a pool proposer.
type pool struct {
	// key is where the spec names the file.
	key    string
	source dataset.Source
	data   *dataset.Data
}

// findPools lists the pools in a proposer, which may be a mixture of proposers.
func findPools(key string, proposer spec.Component) []pool {
	var options struct {
		dataset.Options
		File, Label, Sheet string
		Text               []string
		Command            []string
		Proposers          []spec.Component
	}
	err := json.Unmarshal(proposer.Choice().Options, &options)
	if isBuiltIn := err == nil && len(options.Command) == 0; !isBuiltIn {
		return nil
	}

	if proposer.Plugin == "pool" {
		source := dataset.Source{
			File:    options.File,
			Text:    options.Text,
			Label:   options.Label,
			Sheet:   options.Sheet,
			Options: options.Options,
		}
		return []pool{{key: key + ".file", source: source}}
	}
	var pools []pool
	for i, part := range options.Proposers {
		pools = append(pools, findPools(fmt.Sprintf("%s.proposers.%d", key, i), part)...)
	}
	return pools
}

// readPools returns the plan's pools with their rows.
func readPools(ctx context.Context, p *Plan) ([]pool, error) {
	pools := findPools(proposerKey, p.Spec.Proposer)
	for i := range pools {
		pool := &pools[i]
		pool.source.Pair = p.task.Pair
		memoKey := fmt.Sprintf("pool %s %q", sourceKey(pool.source), p.task.Labels)
		data, err := memoOrError(p.inputs, memoKey, func() (*dataset.Data, error) {
			return readPool(ctx, p, pool.source)
		})
		if err != nil {
			return nil, p.document.Errorf(pool.key, "%v", err)
		}
		pool.data = data
	}
	return pools, nil
}

// readPool copies a pool's file, and reads the copy as the plugin will.
func readPool(ctx context.Context, p *Plan, source dataset.Source) (*dataset.Data, error) {
	copied, err := p.inputs.keepCopy(source.File, p.runner.Host)
	if err != nil {
		return nil, err
	}
	var labels *dataset.Labels
	if source.Label != "" {
		// The plugin knows only the labels' names, and none of their other spellings.
		noSpellings := make([]string, len(p.task.Labels))
		labels, err = dataset.NewLabels(p.task.Labels, noSpellings)
		if err != nil {
			return nil, err
		}
	}
	openCopy := func(string) (fs.File, error) {
		return os.Open(copied)
	}
	return dataset.Reader{Open: openCopy}.Read(ctx, source, labels)
}
