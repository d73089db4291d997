package tokenizer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
)

// ErrUnsupported marks a tokenizer that this package would not run as transformers does.
var ErrUnsupported = errors.New("not supported")

// Files returns the path of one of a model's files, or an error that wraps fs.ErrNotExist.
type Files = func(name string) (string, error)

// Options are the settings that come from outside a tokenizer's own files.
type Options struct {
	// Lowercase is sentence-transformers' do_lower_case.
	Lowercase bool
}

// Tokenizer turns text into token IDs. It is safe for concurrent use.
type Tokenizer interface {
	// Encode returns the IDs of a text, with no special tokens around it.
	Encode(text string) []int32
	// EncodeSegments returns the IDs of the joined segments. A token may span the boundary between two of them.
	EncodeSegments(segments ...Segment) []int32
	// EncodeInput returns a model's input for a text, or for a pair if second is not empty. It has at most limit IDs.
	EncodeInput(first, second string, limit int) Encoding
	// SpecialTokenCount returns how many tokens EncodeInput adds to a text or to a pair.
	SpecialTokenCount(pair bool) int
	// TextPrefix returns what the model expects before plain text. That is its BOS token, or nothing.
	TextPrefix() Segment
	// Piece returns the bytes that a token stands for. It is empty for a special token.
	Piece(id int32) string
	// VocabSize returns one more than the largest ID.
	VocabSize() int
	// MostlyUnknown reports whether unknown tokens stand for over half of the characters in a text's first limit tokens.
	MostlyUnknown(text string, limit int) bool
}

// Encoding is a model's input.
type Encoding struct {
	IDs, TypeIDs []int32
	Truncated    bool
}

// Load reads a model's tokenizer. modelType is config.json's model_type.
func Load(files Files, _ string, options Options) (Tokenizer, error) {
	data, err := read(files, "tokenizer.json")
	if err != nil {
		return nil, err
	}
	if w, err := ParseWordPiece(data); err == nil {
		w.lowercase = w.lowercase || options.Lowercase
		return wordPieceTokenizer{w}, nil
	}
	b, err := ParseBPE(data)
	if err != nil {
		return nil, fmt.Errorf("%w: tokenizer.json: %w", ErrUnsupported, err)
	}
	return bpeTokenizer{b}, nil
}

// LoadChatTemplate reads a model's chat template. It returns nil if the model has none.
func LoadChatTemplate(files Files) (*ChatTemplate, error) {
	var settings struct {
		Template string `json:"chat_template"`
		BOS      any    `json:"bos_token"`
		EOS      any    `json:"eos_token"`
	}
	data, err := read(files, "tokenizer_config.json")
	if err == nil {
		err = json.Unmarshal(data, &settings)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("tokenizer_config.json: %w", err)
	}
	if data, err = read(files, "chat_template.jinja"); err == nil {
		settings.Template = string(data)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if settings.Template == "" {
		return nil, nil
	}
	return NewChatTemplate(settings.Template, tokenName(settings.BOS), tokenName(settings.EOS)), nil
}

func tokenName(token any) string {
	if fields, ok := token.(map[string]any); ok {
		token = fields["content"]
	}
	name, _ := token.(string)
	return name
}

func read(files Files, name string) ([]byte, error) {
	path, err := files(name)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

type wordPieceTokenizer struct{ *WordPiece }

func (w wordPieceTokenizer) Encode(text string) []int32 {
	ids, _ := w.encodeBare(text, math.MaxInt)
	return ids
}

func (w wordPieceTokenizer) EncodeSegments(segments ...Segment) []int32 {
	text := ""
	for _, s := range segments {
		text += s.Text
	}
	return w.Encode(text)
}

func (w wordPieceTokenizer) EncodeInput(first, second string, limit int) Encoding {
	if second == "" {
		ids, truncated := w.WordPiece.Encode(first, limit)
		return Encoding{IDs: ids, TypeIDs: make([]int32, len(ids)), Truncated: truncated}
	}
	ids, secondStart, truncated := w.EncodePair(first, second, limit)
	types := make([]int32, len(ids))
	for i := secondStart; i < len(ids); i++ {
		types[i] = 1
	}
	return Encoding{IDs: ids, TypeIDs: types, Truncated: truncated}
}

func (wordPieceTokenizer) SpecialTokenCount(pair bool) int {
	if pair {
		return 3
	}
	return 2
}

func (wordPieceTokenizer) TextPrefix() Segment { return Segment{Text: "[CLS]", ParseSpecial: true} }

func (w wordPieceTokenizer) Piece(id int32) string {
	for piece, other := range w.vocab {
		if other == id {
			return piece
		}
	}
	return ""
}

type bpeTokenizer struct{ *BPE }

func (b bpeTokenizer) EncodeInput(first, second string, limit int) Encoding {
	ids := append(b.EncodeSegments(b.TextPrefix(), Segment{Text: first}), b.Encode(second)...)
	n := min(len(ids), limit)
	return Encoding{IDs: ids[:n], TypeIDs: make([]int32, n), Truncated: n < len(ids)}
}

func (b bpeTokenizer) SpecialTokenCount(bool) int { return len(b.EncodeSegments(b.TextPrefix())) }

func (bpeTokenizer) MostlyUnknown(string, int) bool { return false }
