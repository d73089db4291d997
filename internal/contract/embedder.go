package contract

import "context"

// Item is one text, or a pair of them.
type Item struct {
	Text, Text2 string
}

// Embedder turns items into vectors of one length.
type Embedder interface {
	Embed(ctx context.Context, items []Item) ([]Embedding, error)
}

// Reads says whether an embedder takes single texts, pairs or both.
type Reads string

const (
	// ReadsOne is one text at a time. The core embeds each text of a pair separately, and combines the vectors.
	ReadsOne Reads = ""
	// ReadsEither is one text, or both texts of a pair at once.
	ReadsEither Reads = "either"
	// ReadsPairs is both texts of a pair, always.
	ReadsPairs Reads = "pairs"
)

// Embedding is an item's vector.
type Embedding struct {
	Vector []float32
	// Tokens is what embedding the item cost.
	Tokens int
	// Truncated says that the item was longer than the model reads.
	Truncated bool
	// Unreadable says that most of the text, or of either text of a pair, became unknown tokens. Different texts
	// then have much the same vector. An embedder that cannot tell leaves it false.
	Unreadable bool
}

// Point is an item with its features. An embedder's [Fitter] gets no features.
type Point struct {
	Item
	Vector []float32
	// Key, if it is not 0, stands for this point in all calls to one kernel. The point then need be sent only once.
	Key uint64 `json:"-"`
}

// Fitter is an embedder or kernel that learns something from training points, such as word
// frequencies or a length scale. Fit does not change the component. The core opens it again with the
// resulting state, and saves that state with the classifier.
type Fitter interface {
	Fit(ctx context.Context, points []Point) (state []byte, err error)
}
