package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// Files returns the local path of one of a model's files. If the model has no such file, the error wraps
// [fs.ErrNotExist].
//
// The revision ID of a model in a folder depends on which files are asked for, and in what order.
type Files func(name string) (string, error)

func (f Files) read(name string) ([]byte, error) {
	path, err := f(name)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

func (f Files) readJSON(name string, into any) error {
	data, err := f.read(name)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// readOptionalJSON leaves into as it is if the model has no such file.
func (f Files) readOptionalJSON(name string, into any) error {
	err := f.readJSON(name, into)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// baseConfig is the part of config.json that encoders and decoders share.
type baseConfig struct {
	ModelType        string `json:"model_type"`
	Activation       string `json:"hidden_act"`
	VocabSize        int    `json:"vocab_size"`
	HiddenSize       int    `json:"hidden_size"`
	IntermediateSize int    `json:"intermediate_size"`
	Layers           int    `json:"num_hidden_layers"`
	Heads            int    `json:"num_attention_heads"`
	MaxPositions     int    `json:"max_position_embeddings"`
}

// minPositions is the length of the shortest input to an encoder: [CLS], one token and [SEP].
const minPositions = 3

// check returns an error unless the model has the given architecture, and all its sizes. role says what the model is
// wanted for, as in "an embedder".
func (c baseConfig) check(role, modelType, activation string) error {
	if c.ModelType != modelType || c.Activation != activation {
		return fmt.Errorf("%w: %s needs model_type %q with hidden_act %q, and config.json has %q with %q",
			ErrUnsupported, role, modelType, activation, c.ModelType, c.Activation)
	}
	if min(c.VocabSize, c.HiddenSize, c.IntermediateSize, c.Layers, c.Heads) < 1 || c.MaxPositions < minPositions {
		return errors.New("config.json lacks one of the model's sizes")
	}
	return nil
}
