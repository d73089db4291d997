// Package mpnet is the architecture of MPNet. It is BERT's with no token types, and with a bias on each attention
// score that depends on the distance between the two tokens.
package mpnet

import (
	"math"

	"github.com/langkern/langkern/plugins/local/internal/arch/bert"
	"github.com/langkern/langkern/plugins/local/internal/nn"
)

// transformers uses these values, whatever config.json says.
const (
	firstPosition = 2
	buckets       = 32
	maxDistance   = 128
)

// Parse reads config.json, and returns the function that builds the network.
func Parse(config []byte) (func(*nn.Checkpoint) *nn.Encoder, error) {
	cfg, err := bert.ParseConfig(config)
	return func(c *nn.Checkpoint) *nn.Encoder {
		e := cfg.BuildWith(c, "mpnet.", bert.AttentionNames{
			Query: "attn.q", Key: "attn.k", Value: "attn.v", Out: "attn.o", Norm: "LayerNorm",
		})
		e.FirstPosition = firstPosition
		if table := c.Vector("encoder.relative_attention_bias.weight", buckets, cfg.Heads); table != nil {
			e.RelativeBias = biasByDistance(table, cfg.Sizes)
		}
		return e
	}, err
}

// biasByDistance spreads a table of the shape [buckets, heads] over all distances.
func biasByDistance(table []float32, sizes nn.Sizes) [][]float32 {
	bias := make([][]float32, sizes.Heads)
	for distance := -sizes.MaxPositions; distance < sizes.MaxPositions; distance++ {
		for head := range bias {
			bias[head] = append(bias[head], table[bucket(distance)*sizes.Heads+head])
		}
	}
	return bias
}

// bucket groups distances as T5 does. Each direction has half of the buckets. Short distances have one each, and
// longer ones share the rest on a logarithmic scale.
func bucket(distance int) int {
	const perDirection, exact = buckets / 2, buckets / 4
	first := 0
	if distance > 0 {
		first = perDirection
	}
	distance = max(distance, -distance)
	if distance < exact {
		return first + distance
	}
	share := math.Log2(float64(distance)/exact) / math.Log2(maxDistance/exact)
	return first + min(perDirection-1, exact+int(share*(perDirection-exact)))
}
