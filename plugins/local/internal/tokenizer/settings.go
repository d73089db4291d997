package tokenizer

// This file reads tokenizer_config.json. For some classes of tokenizer, transformers lets that file override parts of
// tokenizer.json.

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/langkern/langkern/plugins/local/internal/modelfile"
)

// Settings is what is read of tokenizer_config.json.
type Settings struct {
	// MaxLength is a float, because a model with no limit writes 1e30.
	MaxLength      float64   `json:"model_max_length"`
	TruncationSide string    `json:"truncation_side"`
	BOS            TokenName `json:"bos_token"`
	EOS            TokenName `json:"eos_token"`
	// ChatTemplate is a template, or a list of templates with their names.
	ChatTemplate json.RawMessage `json:"chat_template"`

	Class          string               `json:"tokenizer_class"`
	AddedTokens    map[int32]addedToken `json:"added_tokens_decoder"`
	Lowercase      *bool                `json:"do_lower_case"`
	StripAccents   *bool                `json:"strip_accents"`
	SplitCJK       *bool                `json:"tokenize_chinese_chars"`
	AddPrefixSpace *bool                `json:"add_prefix_space"`

	// found is false if the model has no such file.
	found bool
}

// ReadSettings returns empty settings for a model that has none.
func ReadSettings(files modelfile.Files) (Settings, error) {
	var settings *Settings
	if err := files.ReadOptionalJSON("tokenizer_config.json", &settings); err != nil || settings == nil {
		return Settings{}, err
	}
	settings.found = true
	return *settings, nil
}

// classOfModel has the class that transformers takes if the settings name none.
var classOfModel = map[string]string{
	"bert":        "BertTokenizer",
	"mpnet":       "MPNetTokenizer",
	"roberta":     "RobertaTokenizer",
	"xlm-roberta": "XLMRobertaTokenizer",
}

func (s Settings) applyTo(cfg *config, modelType string) {
	if !s.found {
		return
	}
	for _, id := range slices.Sorted(maps.Keys(s.AddedTokens)) {
		if !slices.ContainsFunc(cfg.AddedTokens, func(known addedToken) bool { return known.ID == id }) {
			token := s.AddedTokens[id]
			token.ID = id
			cfg.AddedTokens = append(cfg.AddedTokens, token)
		}
	}

	switch cmp.Or(strings.TrimSuffix(s.Class, "Fast"), classOfModel[modelType]) {
	case "BertTokenizer", "MPNetTokenizer", "DistilBertTokenizer", "ElectraTokenizer":
		if cfg.Normalizer.Type == "BertNormalizer" {
			cfg.Normalizer.Lowercase = isTrueOrNil(s.Lowercase)
			cfg.Normalizer.SplitCJK = isTrueOrNil(s.SplitCJK)
			cfg.Normalizer.StripAccents = s.StripAccents
		}
	case "RobertaTokenizer":
		if cfg.PreTokenizer.Type == "ByteLevel" {
			cfg.PreTokenizer.AddPrefixSpace = cmp.Or(s.AddPrefixSpace, new(false))
		}
	case "XLMRobertaTokenizer":
		cfg.PreTokenizer = preTokenizerConfig{Type: "Sequence", Steps: []preTokenizerConfig{
			{Type: "WhitespaceSplit"},
			{Type: "Metaspace", Replacement: "▁", AddPrefixSpace: s.AddPrefixSpace},
		}}
	}
}

// TokenName is written as a string, or as an object that has the string under "content".
type TokenName struct{ Content string }

// UnmarshalJSON accepts both forms.
func (t *TokenName) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &t.Content) == nil {
		return nil
	}
	// The conversion drops this method, which would otherwise be called again.
	return json.Unmarshal(data, (*struct{ Content string })(t))
}
