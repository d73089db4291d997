package engine

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/random"
)

// maxActive and activeBytes bound the replies that are written side by side.
const (
	maxActive   = 64
	activeBytes = 1 << 30
)

// reply is a completion being written.
type reply struct {
	*plugin.Completion
	plugin.Sampling
	// ids are the prompt's and then its own. logProb is that of the last, at the temperature 1/scale.
	ids     []int32
	logProb float64
	scale   float32
	rng     *rand.Rand
}

// Generate implements [plugin.Generator]. A finished reply leaves the batch, and the next takes its place.
// Replies that begin alike share that work, and so does scoring them soon afterwards.
func (d *Decoder) Generate(ctx context.Context, batch []plugin.Generation) ([]plugin.Completion, error) {
	out := make([]plugin.Completion, len(batch))
	waiting := make([]*reply, len(batch))
	for i, g := range batch {
		ids, err := d.EncodePrompt(g.Prompt)
		if err == nil {
			err = d.checkLength(len(ids), g.Sampling.MaxTokens)
		}
		if err != nil {
			return nil, err
		}
		if g.Sampling.MaxTokens < 1 || !(g.Sampling.Temperature >= 0) {
			return nil, errors.New("max_tokens must be at least 1, and temperature at least 0")
		}
		out[i].PromptTokens = len(ids)
		waiting[i] = &reply{Completion: &out[i], Sampling: g.Sampling, ids: ids, rng: random.New(g.Seed, "tokens")}
	}

	defer d.occupy()()
	var active []*reply
	for len(active)+len(waiting) > 0 {
		for len(waiting) > 0 && d.hasRoom(active) {
			active, waiting = append(active, waiting[0]), waiting[1:]
		}
		var tips []*token
		sharing, before := map[*token][]*reply{}, d.prefixes.clock
		for _, r := range active {
			tip := d.prefixes.path(r.ids)[len(r.ids)-1]
			if r.scale != 0 {
				tip.logProb, tip.scale = r.logProb, r.scale
			}
			if sharing[tip] = append(sharing[tip], r); len(sharing[tip]) == 1 {
				tips = append(tips, tip)
			}
		}
		d.prefixes.trim(before)
		err := d.predict(ctx, tips, func(i int, logits []float32) {
			for _, r := range sharing[tips[i]] {
				d.advance(r, logits)
			}
		})
		if err != nil {
			return nil, err
		}
		active = slices.DeleteFunc(active, func(r *reply) bool { return r.Finish != "" })
	}
	return out, nil
}

func (d *Decoder) hasRoom(active []*reply) bool {
	tokens := 0
	for _, r := range active {
		tokens += r.PromptTokens + r.MaxTokens
	}
	return len(active) < maxActive && tokens*d.tokenBytes() < activeBytes
}

// advance adds a token to the reply, and sets its finish if that ends it.
func (d *Decoder) advance(r *reply, logits []float32) {
	id := sample(logits, r.Sampling, r.rng.Float64())
	r.OutputTokens, r.ids, r.scale = r.OutputTokens+1, append(r.ids, id), scaleOf(r.Temperature)
	answer([]question{{ids: []int32{id}, scale: r.scale, answer: &r.logProb}}, logits)
	if slices.Contains(d.end, id) {
		r.Finish = plugin.FinishStop
	} else {
		r.Text += d.Tokenizer.Piece(id)
	}
	end := len(r.Text)
	for _, stop := range r.Stop {
		if i := strings.Index(r.Text, stop); i >= 0 && stop != "" {
			end, r.Finish = min(end, i), plugin.FinishStop
		}
	}
	if r.Finish == "" && r.OutputTokens == r.MaxTokens {
		r.Finish = plugin.FinishLength
	}
	if r.Finish != "" {
		r.Text = strings.ToValidUTF8(r.Text[:end], "\uFFFD")
	}
}

// sample returns the token that u in [0, 1) selects, applying temperature, then top-k, then top-p.
func sample(logits []float32, s plugin.Sampling, u float64) int32 {
	const coldest = 1e-6 // below this, 1/temperature leaves only the likeliest token anyway
	if s.Temperature < coldest {
		return likeliest(logits, 1)[0]
	}
	scale := float32(1 / s.Temperature)
	if !s.Truncated() {
		p := slices.Clone(logits)
		numeric.Softmax(p, scale)
		return int32(max(0, random.Choose(p, u)))
	}
	k := len(logits)
	if s.TopK > 0 {
		k = min(k, s.TopK)
	}
	ids := likeliest(logits, k)
	p := make([]float32, k)
	for i, id := range ids {
		p[i] = logits[id]
	}
	numeric.Softmax(p, scale)
	if s.TopP > 0 && s.TopP < 1 {
		n := 0
		for mass := 0.0; n < k && mass < s.TopP; n++ {
			mass += float64(p[n])
		}
		p = p[:n]
	}
	return ids[max(0, random.Choose(p, u))]
}

// likeliest returns the ids of the k largest logits, largest first and ties by id.
func likeliest(logits []float32, k int) []int32 {
	ids := make([]int32, 0, 2*k)
	cut := func() {
		slices.SortFunc(ids, func(a, b int32) int {
			switch {
			case logits[a] > logits[b]:
				return -1
			case logits[a] < logits[b]:
				return 1
			}
			return int(a - b)
		})
		ids = ids[:k]
	}
	sorted := false
	for id, logit := range logits {
		if sorted && logit <= logits[ids[k-1]] {
			continue
		}
		if ids = append(ids, int32(id)); len(ids) == 2*k {
			cut()
			sorted = true
		}
	}
	cut()
	return ids
}
