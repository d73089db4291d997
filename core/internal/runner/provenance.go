package runner

import (
	"bytes"
	"errors"
	"runtime"
	"time"

	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/checksum"
	"github.com/langkern/langkern/internal/contract"
)

// writeProvenance writes what it takes to do a run again: its spec with every default and revision filled in, and a
// record of the code, the components and the data.
func writeProvenance(folder store.Folder, s spec.Spec, used *components, began time.Time) error {
	p := used.plan
	pinned, records, err := pinRevisions(s, used)
	if err != nil {
		return err
	}
	specText, err := pinned.YAML()
	if err != nil {
		return err
	}
	provenance := store.Provenance{
		Format:     store.ResultFormat,
		Langkern:   p.runner.Version,
		Go:         runtime.Version(),
		Platform:   runtime.GOOS + "/" + runtime.GOARCH,
		Cores:      runtime.GOMAXPROCS(0),
		Started:    began.UTC().Truncate(time.Second),
		Components: records,
		Data:       dataRecords(p),
		Identity:   p.identity,
		SpecSHA256: checksum.Of(specText),
	}

	if err := keepEditedSpec(folder, specText); err != nil {
		return err
	}
	return errors.Join(
		folder.WriteBytes(store.SpecFile, specText),
		folder.WriteJSON(store.ProvenanceFile, provenance),
	)
}

// pinRevisions returns the spec with the revisions that were loaded, and a record of each component that was.
// Both name the user's own files, and not their copies.
func pinRevisions(s spec.Spec, used *components) (spec.Spec, []store.Component, error) {
	in := used.plan.inputs
	var records []store.Component
	err := s.EachComponent(func(key string, _ contract.Kind, written *spec.Component) error {
		loaded := used.byKey[key]
		if loaded == nil {
			return nil
		}
		choice, err := loaded.Pinned()
		if err != nil {
			return err
		}
		records = append(records, store.Component{
			Key:        key,
			Plugin:     choice.Plugin,
			Version:    loaded.Version,
			SHA256:     loaded.SHA256,
			Options:    in.withOriginalPaths(choice.Options),
			Revision:   loaded.Revision().ID,
			Arithmetic: loaded.Revision().Arithmetic,
		})
		return written.SetOptions(choice.Options)
	})
	if err != nil {
		return spec.Spec{}, nil, err
	}
	err = rewriteOptions(&s, in.withOriginalPaths)
	return s, records, err
}

func dataRecords(p *Plan) []store.Data {
	records := []store.Data{} // It is stored as a list even if it is empty.
	for _, source := range p.Spec.Sources() {
		if data := p.Data[source.Key]; data != nil {
			record := store.Data{Key: source.Key, File: data.Name, SHA256: data.SHA256, Rows: len(data.Items)}
			records = append(records, record)
		}
	}
	return records
}

// keepEditedSpec saves a copy of an unfinished run's spec.yaml, if someone has edited it since an earlier attempt
// wrote it. next is the text that is about to replace it.
func keepEditedSpec(folder store.Folder, next []byte) error {
	if !folder.Has(store.SpecFile) {
		return nil
	}
	present, err := folder.ReadFile(store.SpecFile)
	if err != nil {
		return err
	}
	if bytes.Equal(present, next) {
		return nil
	}
	earlier, err := store.Read[store.Provenance](folder, store.ProvenanceFile)
	if err == nil && earlier.SpecSHA256 == checksum.Of(present) {
		return nil
	}
	_, err = folder.BackUp(store.SpecFile)
	return err
}
