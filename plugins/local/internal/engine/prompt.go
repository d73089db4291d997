package engine

import (
	"errors"
	"fmt"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/plugins/local/internal/tokenizer"
)

// EncodePrompt returns a prompt's token IDs. There is always at least one, for the model to predict from.
func (d *Decoder) EncodePrompt(p plugin.Prompt) ([]int32, error) {
	if err := d.checkBytes(p.System, p.User, p.Start); err != nil {
		return nil, err
	}

	segments := []tokenizer.Segment{d.Tokenizer.TextPrefix()}
	if p.System != "" || p.User != "" {
		if d.chatTemplate == nil {
			return nil, errors.New(
				"the model has no chat template, so a prompt can have a start, but no system or user message")
		}
		var err error
		if segments, err = d.chatTemplate.Segments(p.System, p.User); err != nil {
			return nil, err
		}
	}
	segments = append(segments, tokenizer.Segment{Text: p.Start})

	ids := d.Tokenizer.EncodeSegments(segments...)
	if len(ids) == 0 {
		ids = d.Tokenizer.EncodeSegments(tokenizer.Segment{Text: d.bosToken, ParseSpecial: true})
	}
	if len(ids) == 0 {
		ids = d.eosIDs[:1]
	}
	return ids, nil
}

// checkBytes refuses a text that is far too long, without the cost of tokenizing it.
func (d *Decoder) checkBytes(texts ...string) error {
	const maxBytesPerToken = 64
	for _, text := range texts {
		if len(text) > maxBytesPerToken*d.maxPositions {
			return fmt.Errorf("a text of %d bytes is too long: the model reads %d tokens", len(text), d.maxPositions)
		}
	}
	return nil
}

// checkLength refuses a prompt and a reply that together have more tokens than the model can read.
func (d *Decoder) checkLength(promptTokens, replyTokens int) error {
	if replyTokens > d.maxPositions-promptTokens {
		return fmt.Errorf("a prompt of %d tokens and a reply of %d are too long: the model reads %d",
			promptTokens, replyTokens, d.maxPositions)
	}
	return nil
}
