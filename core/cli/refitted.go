package cli

// This file writes the model that refit makes.

import (
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/result"
)

// modelOutput is where a refitted model goes.
type modelOutput struct {
	path           string
	force          bool
	model, private output
}

// newModelOutput takes a folder, or a path that ends in .json. It checks all that it can before the refit.
func (a *app) newModelOutput(path string, force bool, inputs []string) (modelOutput, error) {
	if !strings.EqualFold(filepath.Ext(path), ".json") {
		path = filepath.Join(path, result.ModelFile)
	}
	folder := result.Folder{Dir: filepath.Dir(path)}
	holdsResults := folder.Has(result.SummaryFile) || folder.Has(result.ProvenanceFile)
	if holdsResults && filepath.Base(path) == result.ModelFile {
		return modelOutput{}, badInput("%s holds results; choose a folder of its own for the model", folder.Dir)
	}
	out := modelOutput{path: path, force: force}
	var err error
	out.model, err = a.newOutput(path, force, inputs...)
	if err != nil {
		return out, err
	}
	out.private, err = a.newOutput(classify.PrivatePath(path), force, inputs...)
	return out, err
}

func (o modelOutput) write(next *classify.Model) error {
	old, err := classify.Read(o.path)
	if err == nil && old.Refitted() && !o.force {
		if lost := next.LostCorrections(old); lost > 0 {
			return badInput("%s has corrections that this refit lacks (%d). To build on them, refit that model "+
				"to another folder; to drop them, add --force", o.path, lost)
		}
	}
	public, private := next.Contents()
	if private != nil {
		err = o.private.write(func(w io.Writer) error { return result.EncodeJSON(w, private) })
		if err != nil {
			return err
		}
	}
	err = o.model.write(func(w io.Writer) error { return result.EncodeJSON(w, public) })
	if err == nil && private == nil {
		_ = os.Remove(o.private.file.Path) // it went with the model that was replaced
	}
	return err
}
