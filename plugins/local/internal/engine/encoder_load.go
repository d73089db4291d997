package engine

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/langkern/langkern/plugins/local/internal/tokenizer"
)

// encoderConfig is what the engine reads of a BERT model's config.json.
type encoderConfig struct {
	baseConfig
	Eps           float64 `json:"layer_norm_eps"`
	TypeVocabSize int     `json:"type_vocab_size"`
	PositionType  string  `json:"position_embedding_type"`
}

// LoadEncoder reads a BERT model, with its settings for sentence-transformers if it has those.
func LoadEncoder(files Files, precision Precision) (*Encoder, error) {
	cfg, err := readEncoderConfig(files)
	if err != nil {
		return nil, err
	}
	e := &Encoder{
		MaxPositions: cfg.MaxPositions,
		hiddenSize:   cfg.HiddenSize,
		attention:    attentionShape{heads: cfg.Heads, kvHeads: cfg.Heads, headDim: cfg.HiddenSize / cfg.Heads},
		eps:          cfg.Eps,
	}
	e.buffers.New = func() any { return &encoderActivations{} }

	if e.Pooling, err = readPooling(files); err != nil {
		return nil, err
	}
	if e.MaxTokens, err = readMaxTokens(files, cfg.MaxPositions); err != nil {
		return nil, err
	}
	if e.Tokenizer, err = readTokenizer(files, cfg.baseConfig); err != nil {
		return nil, err
	}
	if err := e.readWeights(files, precision, cfg); err != nil {
		return nil, err
	}
	return e, nil
}

func readEncoderConfig(files Files) (encoderConfig, error) {
	// These are the defaults of transformers.
	cfg := encoderConfig{Eps: 1e-12, TypeVocabSize: 2, PositionType: "absolute"}
	if err := files.readJSON("config.json", &cfg); err != nil {
		return cfg, err
	}
	if err := cfg.check("an embedder", "bert", "gelu"); err != nil {
		return cfg, err
	}
	if cfg.PositionType != "absolute" || cfg.HiddenSize%cfg.Heads != 0 || cfg.TypeVocabSize < 1 {
		return cfg, fmt.Errorf("%w: %s positions with %d heads in %d dimensions",
			ErrUnsupported, cfg.PositionType, cfg.Heads, cfg.HiddenSize)
	}
	return cfg, nil
}

// readPooling returns the pooling that sentence-transformers would use, or "" if this engine lacks that one.
// A model without such settings gets the mean.
func readPooling(files Files) (Pooling, error) {
	// A file has either a flag for each pooling, or the name of one.
	settings := struct {
		Mean bool    `json:"pooling_mode_mean_tokens"`
		CLS  bool    `json:"pooling_mode_cls_token"`
		Mode Pooling `json:"pooling_mode"`
	}{Mean: true}
	if err := files.readOptionalJSON("1_Pooling/config.json", &settings); err != nil {
		return "", err
	}
	switch {
	case settings.CLS || settings.Mode == PoolCLS:
		return PoolCLS, nil
	case settings.Mean && (settings.Mode == "" || settings.Mode == PoolMean):
		return PoolMean, nil
	default:
		return "", nil
	}
}

// readMaxTokens returns the length to which sentence-transformers would cut a text, within what the model can read.
func readMaxTokens(files Files, maxPositions int) (int, error) {
	var settings struct {
		MaxLength int `json:"max_seq_length"`
	}
	if err := files.readOptionalJSON("sentence_bert_config.json", &settings); err != nil {
		return 0, err
	}
	length := cmp.Or(settings.MaxLength, maxPositions)
	return max(minPositions, min(length, maxPositions)), nil
}

func readTokenizer(files Files, cfg baseConfig) (tokenizer.Tokenizer, error) {
	t, err := tokenizer.Load(files, cfg.ModelType, tokenizer.Options{})
	if err != nil {
		return nil, err
	}
	if t.VocabSize() > cfg.VocabSize {
		return nil, errors.New("tokenizer.json has more tokens than the model")
	}
	return t, nil
}

func (e *Encoder) readWeights(files Files, precision Precision, cfg encoderConfig) error {
	c := openCheckpoint(files, precision)
	hidden, intermediate := cfg.HiddenSize, cfg.IntermediateSize
	readNorm := func(module string) layerNorm {
		return layerNorm{
			weight: c.vector(module+".LayerNorm.weight", hidden),
			bias:   c.vector(module+".LayerNorm.bias", hidden),
		}
	}

	e.tokenEmbedding = c.embedding("embeddings.word_embeddings", cfg.VocabSize, hidden)
	e.positionEmbedding = c.embedding("embeddings.position_embeddings", cfg.MaxPositions, hidden)
	e.typeEmbedding = c.embedding("embeddings.token_type_embeddings", cfg.TypeVocabSize, hidden)
	e.embeddingNorm = readNorm("embeddings")
	for i := 0; i < cfg.Layers && c.err == nil; i++ {
		prefix := fmt.Sprintf("encoder.layer.%d.", i)
		e.layers = append(e.layers, encoderLayer{
			qkvProj: c.fusedLinear(hidden,
				projection{prefix + "attention.self.query", hidden},
				projection{prefix + "attention.self.key", hidden},
				projection{prefix + "attention.self.value", hidden},
			),
			outProj:       c.linear(prefix+"attention.output.dense", hidden, hidden),
			attentionNorm: readNorm(prefix + "attention.output"),
			upProj:        c.linear(prefix+"intermediate.dense", intermediate, hidden),
			downProj:      c.linear(prefix+"output.dense", hidden, intermediate),
			mlpNorm:       readNorm(prefix + "output"),
		})
	}
	return c.finish()
}
