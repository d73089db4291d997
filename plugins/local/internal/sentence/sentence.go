// Package sentence reads the files in which sentence-transformers says how a text becomes one vector.
//
// modules.json lists the stages: the network, then a pooling of its states (pooling.go), and then any dense layers
// (dense.go). A model without these files gets that library's defaults.
package sentence

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/plugins/local/internal/modelfile"
)

// Settings says how a model embeds a text.
type Settings struct {
	// Prompt goes before each text.
	Prompt string
	// MaxTokens is 0 if the tokenizer's own limit applies.
	MaxTokens int
	Lowercase bool
	// AsMessage says that a text goes through the chat template, if there is one. Prompt is then the system message.
	AsMessage bool
	// Head has no modes if the model names none.
	Head Head
}

// Head turns the states of a text's tokens into one vector.
type Head struct {
	// Modes has the poolings, whose results are joined end to end.
	Modes []Mode
	// ExcludePrompt leaves the prompt's tokens out of the pooling.
	ExcludePrompt bool
	// Steps are applied to the pooled vector in turn.
	Steps []func([]float32) []float32
}

// Apply returns the vector for the states of one text, of which the first promptTokens belong to the prompt.
func (h Head) Apply(states [][]float32, promptTokens int) []float32 {
	first := 0
	if h.ExcludePrompt {
		first = min(promptTokens, len(states)-1)
	}
	var vector []float32
	for _, mode := range h.Modes {
		vector = append(vector, poolings[mode](states, first)...)
	}
	for _, step := range h.Steps {
		vector = step(vector)
	}
	return vector
}

// Read reads a model's settings. It refuses any that it does not understand.
func Read(files modelfile.Files) (Settings, error) {
	var s Settings
	if err := s.readModules(files); err != nil {
		return s, err
	}
	if err := s.readTransformer(files); err != nil {
		return s, err
	}
	err := s.readModel(files)
	return s, err
}

// module is an entry of modules.json.
type module struct{ Type, Path string }

// class returns the name of one of the library's own classes. Of any other it returns the full name.
func (m module) class() string {
	if strings.HasPrefix(m.Type, "sentence_transformers.") {
		return m.Type[strings.LastIndex(m.Type, ".")+1:]
	}
	return m.Type
}

func (s *Settings) readModules(files modelfile.Files) error {
	var modules []module
	err := files.ReadJSON("modules.json", &modules)
	if errors.Is(err, fs.ErrNotExist) {
		if err := s.Head.readPooling(files, "1_Pooling"); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		s.AsMessage = true
		return nil
	}
	if err != nil {
		return err
	}

	for i, m := range modules {
		switch class := m.class(); {
		case i == 0 && class == "Transformer" && path.Clean(m.Path) == ".":
		case i == 1 && class == "Pooling":
			err = s.Head.readPooling(files, m.Path)
		case i > 1 && class == "Dense":
			err = s.Head.readDense(files, m.Path)
		case i > 1 && class == "Normalize":
			// At the end, the embedder's option normalize decides this.
			if i < len(modules)-1 {
				s.Head.Steps = append(s.Head.Steps, normalize)
			}
		default:
			err = modelfile.Unsupported("the module %s in the folder %q, as number %d of modules.json,",
				class, m.Path, i)
		}
		if err != nil {
			return err
		}
	}
	if len(s.Head.Modes) == 0 {
		return modelfile.Unsupported("a modules.json with no Pooling")
	}
	return nil
}

func normalize(vector []float32) []float32 {
	numeric.Normalize(vector)
	return vector
}

// plainTransformer has the settings of a Transformer module that reads text and returns its tokens' states.
var plainTransformer = map[string]string{
	"transformer_task":   `"feature-extraction"`,
	"module_output_name": `"token_embeddings"`,
}

func (s *Settings) readTransformer(files modelfile.Files) error {
	var config map[string]any
	if err := files.ReadOptionalJSON("sentence_bert_config.json", &config); err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(config)) {
		value, _ := json.Marshal(config[key])
		var err error
		switch {
		case key == "max_seq_length":
			err = json.Unmarshal(value, &s.MaxTokens)
		case key == "do_lower_case":
			err = json.Unmarshal(value, &s.Lowercase)
		case key == "modality_config":
			err = s.readModalities(value)
		case key == "unpad_inputs" || key == "query_length" || key == "document_length":
			// The first changes only the speed, and the others apply only to queries and documents in a search.
		case !slices.Contains([]string{"null", "{}", plainTransformer[key]}, string(value)):
			err = modelfile.Unsupported("%s: %s", key, value)
		}
		if err != nil {
			return fmt.Errorf("sentence_bert_config.json: %w", err)
		}
	}
	return nil
}

func (s *Settings) readModalities(value []byte) error {
	var modalities map[string]struct {
		Method string `json:"method"`
		Output string `json:"method_output_name"`
		Format string `json:"format"`
	}
	if err := json.Unmarshal(value, &modalities); err != nil {
		return err
	}
	used, asMessage := modalities["message"]
	if !asMessage {
		used = modalities["text"]
	}
	if used.Method != "forward" || used.Output != "last_hidden_state" || used.Format == "structured" {
		return modelfile.Unsupported("modality_config: %s", value)
	}
	s.AsMessage = asMessage
	return nil
}

func (s *Settings) readModel(files modelfile.Files) error {
	var config struct {
		Type          string            `json:"model_type"`
		Prompts       map[string]string `json:"prompts"`
		DefaultPrompt string            `json:"default_prompt_name"`
		Dimensions    int               `json:"truncate_dim"`
	}
	if err := files.ReadOptionalJSON("config_sentence_transformers.json", &config); err != nil {
		return err
	}
	if cmp.Or(config.Type, "SentenceTransformer") != "SentenceTransformer" {
		return modelfile.Unsupported("a %s", config.Type)
	}
	s.Prompt = config.Prompts[config.DefaultPrompt]
	if config.Dimensions > 0 {
		shorten := func(vector []float32) []float32 { return vector[:min(len(vector), config.Dimensions)] }
		s.Head.Steps = append(s.Head.Steps, shorten)
	}
	return nil
}
