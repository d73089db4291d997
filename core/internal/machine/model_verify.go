package machine

// This file checks, when a model opens, that its embedders and its kernel still compute what they did when it was
// saved. A plugin with new weights or new code would otherwise give wrong answers, and no error.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/internal/contract"
)

// ErrChanged is wrapped by the error for a model whose embedder or kernel is no longer what it was.
var ErrChanged = errors.New("has changed since the model was saved, so its answers would be wrong")

func changedError(what string) error {
	return fmt.Errorf("the %s %w; put the earlier one back, or run the spec again", what, ErrChanged)
}

const (
	// quickCheckTexts is how many texts are embedded again as a rule.
	quickCheckTexts = 3
	// fullCheckTexts is how many are embedded again if an embedder's code or weights are known to differ.
	fullCheckTexts = 64

	// vectorTolerance is how far a vector may move, as a fraction of the typical distance between two of the
	// model's vectors. It allows for another processor, and for the noise of a service.
	vectorTolerance = 0.02
	// int8Tolerance replaces that for 8-bit arithmetic on another processor, where a difference in the last bit
	// can change how a value is rounded.
	int8Tolerance = 0.35
	// roundingTolerance is how far a vector may always move, as a fraction of its own length.
	roundingTolerance = 1e-4
	// kernelTolerance is how far a kernel value may move, as a fraction of the largest one.
	kernelTolerance = 1e-4
)

// Checks has the values, beside its stored vectors, that a model's plugins must reproduce.
type Checks struct {
	// Points has the indices of a few of the model's texts, and Kernel is their Gram matrix.
	Points []int       `json:"points"`
	Kernel [][]float64 `json:"kernel"`
	// Probe is the vector of a fixed text. It is set only if all of the model's own texts are private.
	Probe []float32 `json:"probe,omitempty"`
}

// probeItem returns the text whose vector is [Checks.Probe].
func (m *Model) probeItem() contract.Item {
	item := contract.Item{Text: "The parcel came a day late, and I would like to know why."}
	if m.Pair {
		item.Text2 = "Nobody has told me when the parcel will come."
	}
	return item
}

// AddChecks sets the model's Checks. Call it after [Model.MarkPrivate].
func (m *Model) AddChecks(ctx context.Context, features *Features, c *Classifier) error {
	points, err := m.decodePoints()
	if err != nil {
		return err
	}
	if len(points) == 0 {
		return nil
	}

	// A private text is among those chosen, so that the check shows whether the kernel needs such texts.
	texts := m.Texts()
	firstPrivate := max(0, slices.IndexFunc(texts, SavedText.isPrivate))
	chosen := []int{0, len(points) / 2, len(points) - 1, firstPrivate}
	slices.Sort(chosen)
	m.Checks = &Checks{Points: slices.Compact(chosen)}
	m.Checks.Kernel, err = m.Checks.gram(ctx, c.kernel.Kernel, points)
	if err != nil {
		return err
	}

	hasPublicText := slices.ContainsFunc(texts, func(t SavedText) bool { return !t.isPrivate() })
	if hasPublicText {
		return nil
	}
	probe, err := features.Embed(ctx, []contract.Item{m.probeItem()})
	if err != nil {
		return err
	}
	m.Checks.Probe = probe[0].Vector
	return nil
}

// gram computes the Gram matrix of the checked points, given all of the model's.
func (c *Checks) gram(ctx context.Context, kernel contract.Kernel, points []contract.Point) ([][]float64, error) {
	var chosen []contract.Point
	for _, i := range c.Points {
		chosen = append(chosen, points[i])
	}
	return kernel.Gram(ctx, contract.Block{Rows: chosen, Columns: chosen})
}

// verifyKernel computes the stored kernel values again, and compares them.
func (m *Model) verifyKernel(ctx context.Context, kernel contract.Kernel, points []contract.Point) error {
	if m.Checks == nil {
		return nil
	}
	current, err := m.Checks.gram(ctx, kernel, points)
	if err != nil {
		return err
	}
	var largestValue, largestChange float64
	for i, row := range m.Checks.Kernel {
		for j, stored := range row {
			largestValue = max(largestValue, math.Abs(stored))
			largestChange = max(largestChange, math.Abs(current[i][j]-stored))
		}
	}

	if largestChange <= kernelTolerance*largestValue {
		return nil
	}
	if slices.ContainsFunc(m.Texts(), SavedText.isMissing) {
		return ErrNeedsPrivate // The kernel was given a placeholder in place of a text.
	}
	return changedError("kernel " + m.Kernel.Plugin)
}

// verifyEmbedders embeds some of the model's texts again, and compares each block with the stored vectors.
func (m *Model) verifyEmbedders(ctx context.Context, features *Features, points []contract.Point) error {
	stored := m.pointsToVerify(features, points)
	if len(stored) == 0 {
		return nil
	}
	raw, err := rawVectorsOfAnyLength(ctx, features, stored)
	if err != nil {
		return err
	}

	// Each block has the coordinates from start to end.
	start := 0
	for k, block := range features.blocks {
		end := start + len(raw[k][0])
		isLast := k == len(features.blocks)-1
		fitsWidth := end == m.Width || (end < m.Width && !isLast)
		fitsMean := block.Mean == nil || len(block.Mean) == end-start
		if !fitsWidth || !fitsMean {
			return changedError(block.Embedder.String())
		}

		tolerance := m.Features[k].tolerance(block.Embedder) * typicalDistance(points, start, end)
		for i, p := range stored {
			current := block.appendTransformed(nil, raw[k][i])
			if !isNear(current, p.Vector[start:end], tolerance) {
				return changedError(block.Embedder.String())
			}
		}
		start = end
	}
	return nil
}

// pointsToVerify chooses the longest public texts, since they have the most words that a change may affect.
func (m *Model) pointsToVerify(features *Features, points []contract.Point) []contract.Point {
	var public []contract.Point
	for i, text := range m.Texts() {
		if !text.isPrivate() {
			public = append(public, points[i])
		}
	}
	if m.Checks != nil && m.Checks.Probe != nil {
		public = append(public, contract.Point{Item: m.probeItem(), Vector: m.Checks.Probe})
	}
	slices.SortStableFunc(public, func(a, b contract.Point) int { return cmp.Compare(len(b.Text), len(a.Text)) })

	count := quickCheckTexts
	for k, saved := range m.Features {
		if saved.Fingerprint != "" && saved.Fingerprint != features.blocks[k].Embedder.Fingerprint() {
			count = fullCheckTexts
		}
	}
	return public[:min(count, len(public))]
}

// rawVectorsOfAnyLength embeds the points' texts as [Features.rawVectors] does. It does not compare the vectors'
// length with that of a block's mean, so that the caller can report a new length as a change.
func rawVectorsOfAnyLength(ctx context.Context, features *Features, points []contract.Point) ([][][]float32, error) {
	items := make([]contract.Item, len(points))
	for i, p := range points {
		items[i] = p.Item
	}
	unscaled := &Features{blocks: slices.Clone(features.blocks)}
	for k := range unscaled.blocks {
		unscaled.blocks[k].Mean = nil
	}
	raw, _, err := unscaled.rawVectors(ctx, items)
	return raw, err
}

// tolerance returns how far the block's vectors may move, as a fraction of the typical distance between them.
func (f SavedFeature) tolerance(embedder component.Embedder) float64 {
	arithmetic := embedder.Revision().Arithmetic
	has8Bits := strings.Contains(arithmetic, "int8") || strings.Contains(arithmetic, "w8a8")
	if has8Bits && arithmetic != f.Arithmetic {
		return int8Tolerance
	}
	return vectorTolerance
}

// isNear reports whether a vector is within a distance of the stored one, or differs from it only by rounding.
func isNear(current, stored []float32, tolerance float64) bool {
	origin := make([]float32, len(stored))
	rounding := roundingTolerance * distance(stored, origin)
	return distance(current, stored) <= max(tolerance, rounding)
}

// typicalDistance returns the root mean square distance from each point to the next, in a range of coordinates.
func typicalDistance(points []contract.Point, start, end int) float64 {
	var sum float64
	for i := 1; i < len(points); i++ {
		d := distance(points[i-1].Vector[start:end], points[i].Vector[start:end])
		sum += d * d
	}
	return math.Sqrt(sum / float64(max(1, len(points)-1)))
}

func distance(a, b []float32) float64 {
	var sum float64
	for j := range a {
		d := float64(a[j]) - float64(b[j])
		sum += d * d
	}
	return math.Sqrt(sum)
}
