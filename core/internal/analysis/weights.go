package analysis

// This file checks that a sweep's shards loaded the same model weights. A run's ID cannot show that, since weights are
// known only after loading.

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/internal/store"
)

// weightsCheck remembers which revision each component loaded in the runs so far.
type weightsCheck struct {
	summary *store.Summary
	// variantOf has the index of each run's variant, by the run's ID.
	variantOf map[string]int
	firstLoad map[loadKey]load
}

// loadKey groups the loads that must all have the same revision.
type loadKey struct {
	component string
	// olderFormat sets apart the results that have no checksums, which spell their revisions in another way.
	olderFormat bool
}

// load is a revision that was loaded, with the folder of the run that loaded it.
type load struct{ revision, dir string }

func newWeightsCheck(s *store.Summary) *weightsCheck {
	c := &weightsCheck{summary: s, variantOf: map[string]int{}, firstLoad: map[loadKey]load{}}
	for i, v := range s.Variants {
		for _, id := range v.Runs {
			c.variantOf[id] = i
		}
	}
	return c
}

// add returns an error if a component loaded another revision in this run than in an earlier one.
func (c *weightsCheck) add(id string, run *store.Finished, from store.Folder) error {
	for _, specKey := range slices.Sorted(maps.Keys(run.Revisions)) {
		key := loadKey{component: c.componentName(c.variantOf[id], specKey), olderFormat: run.Files == nil}
		this := load{revision: run.Revisions[specKey], dir: from.Dir}
		first, seen := c.firstLoad[key]
		if !seen {
			c.firstLoad[key] = this
			continue
		}
		if first.revision != this.revision {
			return &store.FolderError{Err: fmt.Errorf(
				"the shards were made with different weights: %s loaded %.80s in %s, and %.80s in %s; "+
					"run them again with the same ones", specKey, first.revision, first.dir, this.revision, this.dir)}
		}
	}
	return nil
}

// componentName names the component at a key of a variant's spec. Variants that ask for the same plugin with the same
// options get the same name. If the identity does not say which plugin it is, the name is the variant's alone.
func (c *weightsCheck) componentName(variant int, specKey string) string {
	record := c.summary.Variants[variant].Identity
	plugin := record[specKey+".plugin"]
	if plugin == "" {
		return fmt.Sprint(specKey, " of variant ", variant)
	}
	parts := []string{specKey, plugin}
	for _, name := range slices.Sorted(maps.Keys(record)) {
		if strings.HasPrefix(name, specKey+" option ") {
			parts = append(parts, name, record[name])
		}
	}
	return strings.Join(parts, "\n")
}
