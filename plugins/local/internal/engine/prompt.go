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

	ids, err := d.encodeWhole(p)
	if err != nil {
		return nil, err
	}
	if len(ids) == 0 {
		ids = d.Tokenizer.EncodeSegments(tokenizer.Segment{Text: d.bosToken, ParseSpecial: true})
	}
	if len(ids) == 0 {
		ids = d.eosIDs[:1]
	}
	return ids, nil
}

func (d *Decoder) encodeWhole(p plugin.Prompt) ([]int32, error) {
	if p.System == "" && p.User == "" {
		return append(d.Tokenizer.Leading(), d.Tokenizer.Encode(p.Start)...), nil
	}
	if d.chatTemplate == nil {
		return nil, errors.New(
			"the model has no chat template, so a prompt can have a start, but no system or user message")
	}
	segments, err := d.chatTemplate.Segments(p.System, p.User)
	if err != nil {
		return nil, err
	}
	return d.Tokenizer.EncodeSegments(append(segments, tokenizer.Segment{Text: p.Start})...), nil
}

// checkBytes refuses a text that is far too long, without the cost of tokenizing it.
func (d *Decoder) checkBytes(texts ...string) error {
	const maxBytesPerToken = 64
	for _, text := range texts {
		if len(text) > maxBytesPerToken*d.network.MaxPositions {
			return fmt.Errorf("a text of %d bytes is too long: the model reads %d tokens",
				len(text), d.network.MaxPositions)
		}
	}
	return nil
}

// checkLength refuses a prompt and a reply that together have more tokens than the model can read.
func (d *Decoder) checkLength(promptTokens, replyTokens int) error {
	if replyTokens > d.network.MaxPositions-promptTokens {
		return fmt.Errorf("a prompt of %d tokens and a reply of %d are too long: the model reads %d",
			promptTokens, replyTokens, d.network.MaxPositions)
	}
	return nil
}
