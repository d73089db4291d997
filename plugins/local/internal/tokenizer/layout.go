package tokenizer

// This file puts special tokens around a text, as in "[CLS] text [SEP]". The file calls that a post-processor.

import (
	"encoding/json"
	"fmt"

	"github.com/langkern/langkern/plugins/local/internal/modelfile"
)

// layout lists the parts of a model's input.
type layout []slot

// slot is a special token, or the place for one of the texts.
type slot struct {
	// text is firstText or secondText, or empty for the special token id.
	text   string
	id     int32
	typeID int32
}

// These are the file's names for the texts.
const (
	firstText  = "A"
	secondText = "B"
)

// Encoding is a model's input.
type Encoding struct {
	IDs, TypeIDs []int32
	Truncated    bool
}

// EncodeInput returns a model's input for a text, or for a pair if second is not empty. It has at most limit IDs,
// provided that the special tokens fit. Of a pair, the longer text is cut first.
func (t *Tokenizer) EncodeInput(first, second string, limit int) Encoding {
	parts := t.single
	if second != "" {
		parts = t.pair
	}
	room := max(0, limit-parts.specialTokens())
	a, b := t.encode(first, limit), t.encode(second, limit)

	// Each text may have half of the room, and whatever the other leaves unused. An odd token goes to the longer.
	half := room / 2
	if min(len(a), limit) > min(len(b), limit) {
		half = room - half
	}
	keepA := min(len(a), max(half, room-len(b)))
	keepB := min(len(b), room-keepA)

	out := Encoding{Truncated: keepA < len(a) || keepB < len(b)}
	for _, part := range parts {
		switch part.text {
		case firstText:
			out.IDs = append(out.IDs, a[:keepA]...)
		case secondText:
			out.IDs = append(out.IDs, b[:keepB]...)
		default:
			out.IDs = append(out.IDs, part.id)
		}
		for len(out.TypeIDs) < len(out.IDs) {
			out.TypeIDs = append(out.TypeIDs, part.typeID)
		}
	}
	return out
}

// EncodeChat returns a model's input for a rendered chat. If that has over limit IDs, the cut keeps the template's
// own ending, where the state is usually taken.
func (t *Tokenizer) EncodeChat(segments []Segment, limit int) Encoding {
	ids := t.EncodeSegments(segments...)
	truncated := len(ids) > limit
	if truncated {
		ending := t.EncodeSegments(segments[len(segments)-1])
		ids = append(ids[:max(0, limit-len(ending))], ending...)[:limit]
	}
	return Encoding{IDs: ids, TypeIDs: make([]int32, len(ids)), Truncated: truncated}
}

// ShortestLimit returns the lowest limit that [Tokenizer.EncodeInput] can keep to.
func (t *Tokenizer) ShortestLimit() int {
	return max(t.pair.specialTokens(), t.single.specialTokens()+1)
}

// Leading returns the tokens that the model expects before plain text. That is usually its BOS token, or nothing.
func (t *Tokenizer) Leading() []int32 {
	var ids []int32
	for _, part := range t.single {
		if part.text != "" {
			break
		}
		ids = append(ids, part.id)
	}
	return ids
}

func (l layout) specialTokens() int {
	count := 0
	for _, part := range l {
		if part.text == "" {
			count++
		}
	}
	return count
}

// postProcessorConfig has the fields of every type of post-processor.
type postProcessorConfig struct {
	Type string `json:"type"`

	// This belongs to Sequence.
	Steps []postProcessorConfig `json:"processors"`

	// These belong to BertProcessing and RobertaProcessing. Each is a token's name and its ID.
	CLS [2]json.RawMessage `json:"cls"`
	SEP [2]json.RawMessage `json:"sep"`

	// These belong to TemplateProcessing.
	Single        []slotConfig                     `json:"single"`
	Pair          []slotConfig                     `json:"pair"`
	SpecialTokens map[string]struct{ IDs []int32 } `json:"special_tokens"`
}

// slotConfig has one of its two fields.
type slotConfig struct {
	SpecialToken, Sequence *struct {
		ID     string `json:"id"`
		TypeID int32  `json:"type_id"`
	}
}

// build returns the layouts for one text and for a pair.
func (c postProcessorConfig) build() (single, pair layout, err error) {
	a, b := slot{text: firstText}, slot{text: secondText, typeID: 1}
	switch c.Type {
	case "", "ByteLevel":
		return layout{a}, layout{a, b}, nil
	case "Sequence":
		return c.onlyStep().build()
	case "TemplateProcessing":
		return c.template(c.Single), c.template(c.Pair), nil
	case "BertProcessing", "RobertaProcessing":
		var cls, sep slot
		if json.Unmarshal(c.CLS[1], &cls.id) != nil || json.Unmarshal(c.SEP[1], &sep.id) != nil {
			return nil, nil, fmt.Errorf("%s lacks the ID of cls or sep", c.Type)
		}
		if c.Type == "RobertaProcessing" {
			return layout{cls, a, sep}, layout{cls, a, sep, sep, {text: secondText}, sep}, nil
		}
		return layout{cls, a, sep}, layout{cls, a, sep, b, {id: sep.id, typeID: 1}}, nil
	}
	return nil, nil, modelfile.Unsupported("the post-processor %s", c.Type)
}

// onlyStep returns the step of a sequence that adds tokens. ByteLevel adds none.
func (c postProcessorConfig) onlyStep() postProcessorConfig {
	var only postProcessorConfig
	for _, step := range c.Steps {
		if step.Type == "ByteLevel" {
			continue
		}
		if only.Type != "" {
			return postProcessorConfig{Type: only.Type + " followed by " + step.Type}
		}
		only = step
	}
	return only
}

func (c postProcessorConfig) template(slots []slotConfig) layout {
	var parts layout
	for _, s := range slots {
		if s.Sequence != nil {
			parts = append(parts, slot{text: s.Sequence.ID, typeID: s.Sequence.TypeID})
		}
		if s.SpecialToken != nil {
			for _, id := range c.SpecialTokens[s.SpecialToken.ID].IDs {
				parts = append(parts, slot{id: id, typeID: s.SpecialToken.TypeID})
			}
		}
	}
	return parts
}

// check returns an error unless the layout has the given texts in order, and only tokens of the vocabulary.
func (l layout) check(wantTexts string, vocabSize int) error {
	texts := ""
	for _, part := range l {
		texts += part.text
		if part.id < 0 || int(part.id) >= vocabSize || part.typeID < 0 {
			return fmt.Errorf("the post-processor adds the token %d, which is not in the vocabulary", part.id)
		}
	}
	if texts != wantTexts {
		return modelfile.Unsupported("a post-processor with the texts %q", texts)
	}
	return nil
}
