package engine

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/plugins/local/internal/nn"
)

// generateWithoutWeights loads a copy of a tiny model, empties its file of weights, and then has it write.
func generateWithoutWeights(t *testing.T, when When) error {
	dir := t.TempDir()
	check.OK(t, os.CopyFS(dir, os.DirFS("../../testdata/tiny-smol")))
	files := func(name string) (string, error) {
		_, err := os.Stat(filepath.Join(dir, name))
		return filepath.Join(dir, name), err
	}
	d := check.Must(LoadDecoder(Loading{Files: files, Precision: nn.W8A8, When: when}))(t)
	check.OK(t, os.Truncate(filepath.Join(dir, "model.safetensors"), 0))

	request := plugin.Generation{Prompt: plugin.Prompt{Start: "The film"}, Sampling: plugin.Sampling{MaxTokens: 2}}
	_, err := d.Generate(t.Context(), []plugin.Generation{request})
	return err
}

func TestWeightsAreReadWhenTheLoadingSays(t *testing.T) {
	check.OK(t, generateWithoutWeights(t, Now))
	if err := generateWithoutWeights(t, OnFirstUse); !errors.Is(err, io.EOF) {
		t.Errorf("got the error %v, want one from reading the emptied file", err)
	}
}
