package engine

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/plugins/local/internal/tokenizer"
)

const (
	// decoderBatch is how many tokens go through the layers together.
	decoderBatch = 192
	// logitBatch is how many positions' logits are held at once.
	logitBatch = 64
)

// Decoder is a Llama-style model. It is a [plugin.Generator] and a [plugin.Scorer].
type Decoder struct {
	Tokenizer *tokenizer.BPE
	chat      *tokenizer.Chat
	begin     string
	end       []int32

	hidden, inner, positions int
	heads                    heads
	eps                      float64
	frequencies              []float64
	words, head              *numeric.Weights
	norm                     []float32
	layers                   []decoderLayer

	mu        sync.Mutex // guards all that follows
	team      *numeric.Team
	prefixes  prefixTree
	extending map[int32][]int32

	x, normed, qkv, mixed, step, gateUp, gated, angles, logits numeric.Matrix
}

type decoderLayer struct {
	qkv, out, gateUp, down     *numeric.Weights
	beforeAttention, beforeMLP []float32
}

// occupy takes the decoder and all cores, until release.
func (d *Decoder) occupy() (release func()) {
	d.mu.Lock()
	d.team = numeric.NewTeam()
	return func() {
		d.team.Close()
		d.mu.Unlock()
	}
}

// layerFloats is the size of a token's keys and values in one layer.
func (d *Decoder) layerFloats() int { return 2 * d.heads.shared * d.heads.size }

func (d *Decoder) tokenBytes() int { return 4 * (len(d.layers)*d.layerFloats() + d.hidden) }

// EncodePrompt returns a prompt's ids, of which there is at least one.
func (d *Decoder) EncodePrompt(p plugin.Prompt) ([]int32, error) {
	if err := d.checkBytes(p.System, p.User, p.Start); err != nil {
		return nil, err
	}
	segments := []tokenizer.Segment{d.Tokenizer.Opening()}
	if p.System != "" || p.User != "" {
		if d.chat == nil {
			return nil, errors.New("the model has no chat template, so a prompt can have a start, but no system or user message")
		}
		var err error
		if segments, err = d.chat.Segments(p.System, p.User); err != nil {
			return nil, err
		}
	}
	ids := d.Tokenizer.EncodeSegments(append(segments, tokenizer.Segment{Text: p.Start})...)
	if len(ids) == 0 {
		ids = d.Tokenizer.EncodeSegments(tokenizer.Segment{Text: d.begin, Markup: true})
	}
	if len(ids) == 0 {
		ids = d.end[:1]
	}
	return ids, nil
}

// checkBytes refuses text that cannot fit, without the cost of tokenizing it.
func (d *Decoder) checkBytes(texts ...string) error {
	const generous = 64 // bytes in a token
	for _, text := range texts {
		if len(text) > generous*d.positions {
			return fmt.Errorf("a text of %d bytes is too long: the model reads %d tokens", len(text), d.positions)
		}
	}
	return nil
}

func (d *Decoder) checkLength(prompt, reply int) error {
	if reply > d.positions-prompt {
		return fmt.Errorf("a prompt of %d tokens and a reply of %d are too long: the model reads %d", prompt, reply, d.positions)
	}
	return nil
}

// compute fills in the given tokens, and those before them that are not yet computed, down
// to a number of layers.
func (d *Decoder) compute(ctx context.Context, wanted []*token, layers int) error {
	var queue []*token
	queued := map[*token]bool{}
	for _, t := range wanted {
		first := len(queue)
		for ; t != nil && t.state == nil && !queued[t]; t = t.previous {
			queue, queued[t] = append(queue, t), true
		}
		slices.Reverse(queue[first:])
	}
	batches := (len(queue) + decoderBatch - 1) / decoderBatch
	for i := 0; i < batches && ctx.Err() == nil; i++ {
		d.forward(queue[i*len(queue)/batches:(i+1)*len(queue)/batches], layers)
	}
	return ctx.Err()
}

// forward runs tokens through the layers. What precedes each is computed, or is among them.
func (d *Decoder) forward(tokens []*token, layers int) {
	n, half, queries := len(tokens), d.heads.size/2, d.heads.count*d.heads.size
	d.x.Resize(n, d.hidden)
	d.normed.Resize(n, d.hidden)
	d.mixed.Resize(n, queries)
	d.gated.Resize(n, d.inner)
	d.angles.Resize(n, 2*half)
	for _, t := range tokens {
		t.cache = make([]float32, layers*d.layerFloats())
	}
	contexts := make([]numeric.Rows, n)
	d.team.Each(n, func(r int) {
		t := tokens[r]
		contexts[r] = t.context()
		for i, f := range d.frequencies {
			sin, cos := math.Sincos(f * float64(t.position))
			d.angles.Row(r)[i], d.angles.Row(r)[half+i] = float32(cos), float32(sin)
		}
		d.words.Row(d.x.Row(r), int(t.id))
		numeric.RMSNorm(d.normed.Row(r), d.x.Row(r), d.layers[0].beforeAttention, d.eps)
	})

	addStep := func(nextGain []float32) {
		d.team.Each(n, func(r int) {
			numeric.Add(d.x.Row(r), d.step.Row(r))
			numeric.RMSNorm(d.normed.Row(r), d.x.Row(r), nextGain, d.eps)
		})
	}
	for i, l := range d.layers[:layers] {
		offset := i * d.layerFloats()
		l.qkv.Apply(d.team, &d.qkv, &d.normed)
		d.team.Each(n, func(r int) {
			row := d.qkv.Row(r)
			rotate(row[:queries+d.layerFloats()/2], d.angles.Row(r)[:half], d.angles.Row(r)[half:])
			copy(tokens[r].cache[offset:], row[queries:])
		})
		d.team.Each(n, func(r int) {
			scratch := contexts[r].Scratch()
			for head := range d.heads.count {
				d.heads.attend(head, d.mixed.Row(r), d.qkv.Row(r), contexts[r], offset, scratch)
			}
		})
		l.out.Apply(d.team, &d.step, &d.mixed)
		addStep(l.beforeMLP)

		l.gateUp.Apply(d.team, &d.gateUp, &d.normed)
		d.team.Each(n, func(r int) { numeric.Gate(d.gated.Row(r), d.gateUp.Row(r), d.gateUp.Row(r)[d.inner:]) })
		l.down.Apply(d.team, &d.step, &d.gated)
		if i+1 < len(d.layers) {
			addStep(d.layers[i+1].beforeAttention)
		} else {
			addStep(d.norm)
		}
	}
	last := &d.normed
	if layers < len(d.layers) {
		last = &d.x
	}
	for r, t := range tokens {
		t.state = slices.Clone(last.Row(r))
	}
}

// rotate applies rotary positions to consecutive heads. As in transformers, dimension i of a head
// turns with dimension i + size/2, not with its neighbour.
func rotate(x, cos, sin []float32) {
	for half := len(cos); len(x) > 0; x = x[2*half:] {
		for i := range half {
			a, b := x[i], x[half+i]
			x[i], x[half+i] = a*cos[i]-b*sin[i], b*cos[i]+a*sin[i]
		}
	}
}

// predict calls use, on all cores, with the logits of what follows each token.
func (d *Decoder) predict(ctx context.Context, tokens []*token, use func(i int, logits []float32)) error {
	err := d.compute(ctx, tokens, len(d.layers))
	for first := 0; first < len(tokens) && err == nil; first, err = first+logitBatch, ctx.Err() {
		batch := tokens[first:min(len(tokens), first+logitBatch)]
		d.normed.Resize(len(batch), d.hidden)
		for r, t := range batch {
			copy(d.normed.Row(r), t.state)
		}
		d.head.Apply(d.team, &d.logits, &d.normed)
		d.team.Each(len(batch), func(r int) { use(first+r, d.logits.Row(r)) })
	}
	return err
}
