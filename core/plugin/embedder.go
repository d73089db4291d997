package plugin

import (
	"context"

	"github.com/langkern/langkern/internal/contract"
)

// NewEmbedder returns an embedder. [Component] explains the arguments.
func NewEmbedder[O any](
	name, summary string, defaults O, open func(context.Context, Env, O) (Embedder, error),
) Component {
	return newComponent(KindEmbedder, name, summary, defaults, open)
}

// Embedder turns texts into vectors. One that learns from the training texts is also a [Fitter].
type Embedder interface {
	// Embed returns one embedding for each item, in order. All vectors must be finite, and of one length above 0.
	Embed(ctx context.Context, items []Item) ([]Embedding, error)
}

// EmbedderTraits say what an open embedder can do. An embedder may return them from a method Traits. The fields are:
//
//   - Fits says that it is a [Fitter].
//   - Reads says whether it takes single texts, pairs or both. See [Reads].
//   - Batch, if it is not 0, is the most items that it takes in one call.
//   - Service says that its calls go to a server. Several may then be under way, and a late one may be made again.
type EmbedderTraits = contract.EmbedderTraits

// Reads says whether an embedder takes single texts, pairs or both.
type Reads = contract.Reads

// These are the inputs that an embedder may take.
const (
	// ReadsOne is one text at a time, and is the default. The core embeds each text of a pair separately, and
	// combines the two vectors.
	ReadsOne Reads = contract.ReadsOne
	// ReadsEither is one text, or both texts of a pair at once.
	ReadsEither Reads = contract.ReadsEither
	// ReadsPairs is always both texts of a pair.
	ReadsPairs Reads = contract.ReadsPairs
)

// Embedding holds the Vector of an item. Its other fields are optional. Tokens is what the item cost. Truncated says
// that the item was longer than the model reads, and Unreadable that most of a text became unknown tokens.
type Embedding = contract.Embedding
