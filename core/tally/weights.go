package tally

// This file checks that a sweep's shards loaded the same weights.

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/result"
)

// weightsCheck remembers what each component loaded in the runs so far.
type weightsCheck struct {
	summary *result.Summary
	// variants has the index of each run's variant, by the run's ID.
	variants map[string]int
	seen     map[string]loaded
}

// loaded is a revision, and the folder of a run that had it.
type loaded struct{ revision, dir string }

func newWeightsCheck(s *result.Summary) *weightsCheck {
	check := &weightsCheck{summary: s, variants: map[string]int{}, seen: map[string]loaded{}}
	for i, v := range s.Variants {
		for _, id := range v.Runs {
			check.variants[id] = i
		}
	}
	return check
}

// add refuses a run in which a component loaded something else than it did in an earlier run.
func (c *weightsCheck) add(id string, run *result.Finished, from result.Folder) error {
	for _, key := range slices.Sorted(maps.Keys(run.Revisions)) {
		// Results without checksums are older, and spell their revisions in another way.
		name := fmt.Sprint(c.component(c.variants[id], key), run.Files == nil)
		now := loaded{revision: run.Revisions[key], dir: from.Dir}
		first, known := c.seen[name]
		if !known {
			c.seen[name] = now
		} else if first.revision != now.revision {
			return &result.FolderError{Err: fmt.Errorf(
				"the shards were made with different weights: %s loaded %.80s in %s, and %.80s in %s; "+
					"run them again with the same ones", key, first.revision, first.dir, now.revision, now.dir)}
		}
	}
	return nil
}

// component names a variant's component so that variants which ask for the same one share the name.
func (c *weightsCheck) component(variant int, key string) string {
	record := c.summary.Variants[variant].Identity
	if record[key+".plugin"] == "" {
		return fmt.Sprint(key, " of variant ", variant)
	}
	parts := []string{key, record[key+".plugin"]}
	for _, name := range slices.Sorted(maps.Keys(record)) {
		if strings.HasPrefix(name, key+" option ") {
			parts = append(parts, name, record[name])
		}
	}
	return strings.Join(parts, "\n")
}
