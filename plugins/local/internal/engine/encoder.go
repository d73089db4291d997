package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/plugins/local/internal/tokenizer"
)

// encoderBatch is how many tokens go through the layers together.
const encoderBatch = 160

// Pooling is how a text's token states become one vector.
type Pooling string

// The poolings.
const (
	PoolMean Pooling = "mean"
	PoolCLS  Pooling = "cls"
)

// Encoder is a BERT model.
type Encoder struct {
	Tokenizer *tokenizer.WordPiece
	// Pooling is the model's own, or "" where it uses one that this engine lacks.
	Pooling Pooling
	// MaxTokens is the length that the model was trained to read, and Positions the most it can.
	MaxTokens, Positions int

	hidden                     int
	heads                      heads
	eps                        float64
	words, positions, segments *numeric.Weights
	norm                       layerNorm
	layers                     []encoderLayer

	mu   sync.Mutex // gives one call all the cores
	room sync.Pool
}

// activations are a batch's, on their way through the layers.
type activations struct{ x, qkv, mixed, inner, step numeric.Matrix }

type layerNorm struct{ gain, bias []float32 }

type encoderLayer struct {
	qkv, out, up, down       *numeric.Weights
	afterAttention, afterMLP layerNorm
}

// LoadEncoder reads a model, and the settings of sentence-transformers where it has them.
func LoadEncoder(files Files, precision Precision) (*Encoder, error) {
	cfg := struct {
		shape
		Eps          float64 `json:"layer_norm_eps"`
		Segments     int     `json:"type_vocab_size"`
		PositionType string  `json:"position_embedding_type"`
	}{Eps: 1e-12, Segments: 2, PositionType: "absolute"}
	if err := files.decode("config.json", &cfg); err != nil {
		return nil, err
	}
	if err := cfg.check("an embedder", "bert", "gelu"); err != nil {
		return nil, err
	}
	if cfg.PositionType != "absolute" || cfg.Hidden%cfg.Heads != 0 || cfg.Segments < 1 {
		return nil, fmt.Errorf("%w: %s positions with %d heads in %d dimensions", ErrUnsupported, cfg.PositionType, cfg.Heads, cfg.Hidden)
	}
	h := cfg.Hidden
	e := &Encoder{Positions: cfg.Positions, hidden: h, heads: heads{cfg.Heads, cfg.Heads, h / cfg.Heads}, eps: cfg.Eps}
	e.room.New = func() any { return &activations{} }
	if err := e.readSentenceSettings(files); err != nil {
		return nil, err
	}
	data, err := files.read("tokenizer.json")
	if err != nil {
		return nil, err
	}
	if e.Tokenizer, err = tokenizer.ParseWordPiece(data); err != nil {
		return nil, fmt.Errorf("%w: tokenizer.json: %w", ErrUnsupported, err)
	}
	if e.Tokenizer.Size() > cfg.Vocab {
		return nil, errors.New("tokenizer.json has more tokens than the model")
	}

	c := openCheckpoint(files, precision)
	norm := func(name string) layerNorm {
		return layerNorm{c.vector(name+".LayerNorm.weight", h), c.vector(name+".LayerNorm.bias", h)}
	}
	e.words = c.table(h, part{"embeddings.word_embeddings", cfg.Vocab})
	e.positions = c.table(h, part{"embeddings.position_embeddings", cfg.Positions})
	e.segments = c.table(h, part{"embeddings.token_type_embeddings", cfg.Segments})
	e.norm = norm("embeddings")
	for i := 0; i < cfg.Layers && c.err == nil; i++ {
		at := fmt.Sprintf("encoder.layer.%d.", i)
		e.layers = append(e.layers, encoderLayer{
			qkv:            c.linear(h, part{at + "attention.self.query", h}, part{at + "attention.self.key", h}, part{at + "attention.self.value", h}),
			out:            c.linear(h, part{at + "attention.output.dense", h}),
			afterAttention: norm(at + "attention.output"),
			up:             c.linear(h, part{at + "intermediate.dense", cfg.Inner}),
			down:           c.linear(cfg.Inner, part{at + "output.dense", h}),
			afterMLP:       norm(at + "output"),
		})
	}
	return e, c.finish()
}

func (e *Encoder) readSentenceSettings(files Files) error {
	pooling := struct {
		Mean bool    `json:"pooling_mode_mean_tokens"`
		CLS  bool    `json:"pooling_mode_cls_token"`
		Mode Pooling `json:"pooling_mode"`
	}{Mean: true}
	if err := optional(files.decode("1_Pooling/config.json", &pooling)); err != nil {
		return err
	}
	switch {
	case pooling.CLS || pooling.Mode == PoolCLS:
		e.Pooling = PoolCLS
	case pooling.Mean && cmp.Or(pooling.Mode, PoolMean) == PoolMean:
		e.Pooling = PoolMean
	}
	var length struct {
		Max int `json:"max_seq_length"`
	}
	err := optional(files.decode("sentence_bert_config.json", &length))
	e.MaxTokens = max(3, min(cmp.Or(length.Max, e.Positions), e.Positions))
	return err
}

// Sequence is at most Positions ids. In a pair, Split is where the second text begins.
type Sequence struct {
	IDs   []int32
	Split int
}

// Embed returns a vector for each sequence. Nothing is padded.
func (e *Encoder) Embed(ctx context.Context, texts []Sequence, pooling Pooling) ([][]float32, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	var batches [][]Sequence
	for len(texts) > 0 {
		n := 0
		for tokens := 0; n < len(texts) && tokens < encoderBatch; n++ {
			tokens += len(texts[n].IDs)
		}
		batches, texts = append(batches, texts[:n]), texts[n:]
	}
	// A core does best with batches of its own, which stay in its cache. The last few are shared.
	out, alone := make([][][]float32, len(batches)), max(0, len(batches)-1)/runtime.GOMAXPROCS(0)*runtime.GOMAXPROCS(0)
	embed := func(team *numeric.Team, i int) {
		if ctx.Err() == nil {
			out[i] = e.embed(team, batches[i], pooling)
		}
	}
	numeric.Parallel(alone, func(i int) { embed(nil, i) })
	team := numeric.NewTeam()
	defer team.Close()
	for i := alone; i < len(batches); i++ {
		embed(team, i)
	}
	return slices.Concat(out...), ctx.Err()
}

func (e *Encoder) embed(team *numeric.Team, texts []Sequence, pooling Pooling) (out [][]float32) {
	a, row := e.room.Get().(*activations), 0
	defer e.room.Put(a)
	e.forward(team, a, texts)
	for _, text := range texts {
		count := len(text.IDs)
		if pooling == PoolCLS {
			count = 1
		}
		vector := make([]float32, e.hidden)
		for i := range count {
			numeric.Add(vector, a.x.Row(row+i))
		}
		for j := range vector {
			vector[j] /= float32(count)
		}
		out, row = append(out, vector), row+len(text.IDs)
	}
	return out
}

// forward leaves the last layer's states in a.x, text after text.
func (e *Encoder) forward(team *numeric.Team, a *activations, texts []Sequence) {
	h, tokens := e.hidden, 0
	for _, text := range texts {
		tokens += len(text.IDs)
	}
	a.x.Resize(tokens, h)
	a.mixed.Resize(tokens, h)
	a.qkv.Resize(tokens, 3*h)
	contexts, firsts := make([]numeric.Rows, len(texts)), make([]int, len(texts)+1)
	position, segment := make([]float32, h), make([]float32, h)
	segments, _ := e.segments.Dims()
	for t, text := range texts {
		e.segments.Row(segment, 0)
		rows := make([][]float32, len(text.IDs))
		for i := range rows {
			rows[i] = a.qkv.Row(firsts[t] + i)
		}
		contexts[t], firsts[t+1] = numeric.NewRows(rows), firsts[t]+len(rows)
		for i, id := range text.IDs {
			if i > 0 && i == text.Split {
				e.segments.Row(segment, min(1, segments-1))
			}
			x := a.x.Row(firsts[t] + i)
			e.words.Row(x, int(id))
			e.positions.Row(position, i)
			numeric.Add(x, segment)
			numeric.Add(x, position)
			numeric.LayerNorm(x, e.norm.gain, e.norm.bias, e.eps)
		}
	}

	addStep := func(norm layerNorm) {
		team.Each(tokens, func(r int) {
			numeric.Add(a.x.Row(r), a.step.Row(r))
			numeric.LayerNorm(a.x.Row(r), norm.gain, norm.bias, e.eps)
		})
	}
	for _, l := range e.layers {
		l.qkv.Apply(team, &a.qkv, &a.x)
		// One head's keys and values for one text stay in the nearest cache.
		team.Each(len(texts)*e.heads.count, func(i int) {
			text, head := i/e.heads.count, i%e.heads.count
			scratch := contexts[text].Scratch()
			for r := firsts[text]; r < firsts[text+1]; r++ {
				e.heads.attend(head, a.mixed.Row(r), a.qkv.Row(r), contexts[text], h, scratch)
			}
		})
		l.out.Apply(team, &a.step, &a.mixed)
		addStep(l.afterAttention)
		l.up.Apply(team, &a.inner, &a.x)
		team.Each(tokens, func(r int) { numeric.GELU(a.inner.Row(r)) })
		l.down.Apply(team, &a.step, &a.inner)
		addStep(l.afterMLP)
	}
}
