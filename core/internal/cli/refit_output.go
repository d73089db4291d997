package cli

// This file writes the model that refit makes.

import (
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/internal/store"
)

// modelOutput is where a refitted model goes. The texts that came from the user's own rows go to a file beside it.
type modelOutput struct {
	path        string
	force       bool
	modelFile   outputFile
	privateFile outputFile
}

// newModelOutput takes a folder, or a path that ends in .json. It checks all that it can before the refit.
func (a *app) newModelOutput(path string, force bool, inputs []string) (modelOutput, error) {
	if !strings.EqualFold(filepath.Ext(path), ".json") {
		path = filepath.Join(path, store.ModelFile)
	}
	folder := store.Folder{Dir: filepath.Dir(path)}
	holdsResults := folder.Has(store.SummaryFile) || folder.Has(store.ProvenanceFile)
	if holdsResults && filepath.Base(path) == store.ModelFile {
		return modelOutput{}, badInput("%s holds results; choose a folder of its own for the model", folder.Dir)
	}

	modelFile, err := a.newOutputFile(path, force, inputs...)
	if err != nil {
		return modelOutput{}, err
	}
	privateFile, err := a.newOutputFile(classify.PrivatePath(path), force, inputs...)
	if err != nil {
		return modelOutput{}, err
	}
	return modelOutput{path: path, force: force, modelFile: modelFile, privateFile: privateFile}, nil
}

func (o modelOutput) write(model *classify.Model) error {
	if err := o.checkCorrectionsKept(model); err != nil {
		return err
	}

	public, private := model.Contents()
	if private != nil {
		if err := writeStoredJSON(o.privateFile, private); err != nil {
			return err
		}
	}
	if err := writeStoredJSON(o.modelFile, public); err != nil {
		return err
	}
	if private == nil {
		_ = os.Remove(classify.PrivatePath(o.path)) // If it exists, it belongs to the model that was just replaced.
	}
	return nil
}

// checkCorrectionsKept refuses to replace an earlier refit whose corrections the new model lacks, except with --force.
func (o modelOutput) checkCorrectionsKept(model *classify.Model) error {
	earlier, err := classify.Read(o.path)
	replacesRefit := err == nil && earlier.Refitted()
	if !replacesRefit || o.force {
		return nil
	}
	if lost := model.LostCorrections(earlier); lost > 0 {
		return badInput("%s has corrections that this refit lacks (%d). "+
			"To build on them, refit that model to another folder; to drop them, add --force", o.path, lost)
	}
	return nil
}

func writeStoredJSON(file outputFile, value any) error {
	return file.write(func(w io.Writer) error { return store.EncodeJSON(w, value) })
}
