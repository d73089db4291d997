package machine

// This file checks, when a model opens, that its embedders and its kernel still compute what they did.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/plugin"
)

// ErrChanged is wrapped by the error for a model whose embedder or kernel is no longer what it was.
var ErrChanged = errors.New("has changed since the model was saved, so its answers would be wrong")

const (
	// fewTexts are embedded again as a rule, and manyTexts if an embedder's code or weights are known to differ.
	fewTexts  = 3
	manyTexts = 64
	// drift is how far a vector may move, as a share of the usual distance between two support vectors.
	// It allows for another processor, and for a service's own noise.
	drift = 0.02
	// roundedDrift is that for 8-bit arithmetic on another processor, where a last bit can change a rounding.
	roundedDrift = 0.35
	// kernelDrift is how far a kernel value may move, as a share of the largest.
	kernelDrift = 1e-4
)

// Checks are what a model is checked against, beyond its stored vectors.
type Checks struct {
	// Points index some of the model's texts, and Kernel has the kernel's values among them.
	Points []int       `json:"points"`
	Kernel [][]float64 `json:"kernel"`
	// Probe is the vector of [probeItem]. It is there only if all of the model's own texts are private.
	Probe []float32 `json:"probe,omitempty"`
}

func (m *Model) probeItem() plugin.Item {
	item := plugin.Item{Text: "The parcel came a day late, and I would like to know why."}
	if m.Pair {
		item.Text2 = "Nobody has told me when the parcel will come."
	}
	return item
}

// AddChecks records the kernel's values on a few points. Call it once private texts are marked.
func (m *Model) AddChecks(ctx context.Context, features *Features, c *Classifier) error {
	points, err := m.points()
	if err != nil || len(points) == 0 {
		return err
	}
	texts := slices.Concat(m.Support, m.Landmarks)
	isPrivate := func(t SavedText) bool { return t.StandIn != "" }
	chosen := []int{0, len(points) / 2, len(points) - 1, max(0, slices.IndexFunc(texts, isPrivate))}
	slices.Sort(chosen)
	m.Checks = &Checks{Points: slices.Compact(chosen)}
	m.Checks.Kernel, err = m.Checks.gram(ctx, c.lens.Kernel, points)
	if err != nil || slices.ContainsFunc(texts, func(t SavedText) bool { return !isPrivate(t) }) {
		return err
	}
	probe, err := features.Embed(ctx, []plugin.Item{m.probeItem()})
	if err == nil {
		m.Checks.Probe = probe[0].Vector
	}
	return err
}

func (c *Checks) gram(ctx context.Context, kernel plugin.Kernel, points []plugin.Point) ([][]float64, error) {
	var chosen []plugin.Point
	for _, i := range c.Points {
		chosen = append(chosen, points[i])
	}
	return kernel.Gram(ctx, plugin.Block{Rows: chosen, Columns: chosen})
}

func (c *Checks) suit(m *Model) bool {
	outside := func(i int) bool { return i < 0 || i >= len(m.Support)+len(m.Landmarks) }
	ragged := func(row []float64) bool { return len(row) != len(c.Points) }
	return len(c.Kernel) == len(c.Points) && !slices.ContainsFunc(c.Points, outside) &&
		!slices.ContainsFunc(c.Kernel, ragged) && (c.Probe == nil || len(c.Probe) == m.Width)
}

func (m *Model) verifyKernel(ctx context.Context, kernel plugin.Kernel, points []plugin.Point) error {
	if m.Checks == nil {
		return nil
	}
	now, err := m.Checks.gram(ctx, kernel, points)
	if err != nil {
		return err
	}
	var largest, moved float64
	for i, row := range m.Checks.Kernel {
		for j, then := range row {
			largest = max(largest, math.Abs(then))
			moved = max(moved, math.Abs(now[i][j]-then))
		}
	}
	switch {
	case moved <= kernelDrift*largest:
		return nil
	case slices.ContainsFunc(slices.Concat(m.Support, m.Landmarks), SavedText.withheld):
		return ErrNeedsPrivate
	}
	return changed("kernel " + m.Kernel.Plugin)
}

func changed(what string) error {
	return fmt.Errorf("the %s %w; put the earlier one back, or run the spec again", what, ErrChanged)
}

// fingerprint identifies an embedder's code and weights.
func fingerprint(embedder *host.Component) string {
	identity, _ := embedder.Identity() // without it, the fingerprint differs and more texts are checked
	return strings.TrimSpace(identity.Code + " " + embedder.Weights())
}

// verifyEmbedders embeds some stored texts again, and compares each block with the stored vectors.
func (m *Model) verifyEmbedders(ctx context.Context, features *Features, points []plugin.Point) error {
	stored := m.textsToEmbed(features, points)
	if len(stored) == 0 {
		return nil
	}
	items := make([]plugin.Item, len(stored))
	for i, p := range stored {
		items[i] = p.Item
	}
	// Without a block's mean, a vector of another length is no error yet, and can be reported as a change.
	plain := &Features{blocks: slices.Clone(features.blocks)}
	for k := range plain.blocks {
		plain.blocks[k].Mean = nil
	}
	raw, _, err := plain.raw(ctx, items)
	if err != nil {
		return err
	}
	start := 0
	for k, block := range features.blocks {
		end := start + len(raw[k][0])
		last := k == len(features.blocks)-1
		if end > m.Width || (last && end != m.Width) || (block.Mean != nil && len(block.Mean) != end-start) {
			return changed(block.Embedder.String())
		}
		allowed := m.Features[k].allowedDrift(block.Embedder) * usualDistance(points, start, end)
		for i, p := range stored {
			then := p.Vector[start:end]
			rounding := 1e-4 * distance(then, make([]float32, len(then)))
			if !(distance(block.appendShaped(nil, raw[k][i]), then) <= max(allowed, rounding)) {
				return changed(block.Embedder.String())
			}
		}
		start = end
	}
	return nil
}

// textsToEmbed chooses the longest texts, which have the most words that a change may affect.
func (m *Model) textsToEmbed(features *Features, points []plugin.Point) (chosen []plugin.Point) {
	for i, text := range slices.Concat(m.Support, m.Landmarks) {
		if text.StandIn == "" {
			chosen = append(chosen, points[i])
		}
	}
	if m.Checks != nil && m.Checks.Probe != nil {
		chosen = append(chosen, plugin.Point{Item: m.probeItem(), Vector: m.Checks.Probe})
	}
	count := fewTexts
	for k, saved := range m.Features {
		if saved.Fingerprint != "" && saved.Fingerprint != fingerprint(features.blocks[k].Embedder) {
			count = manyTexts
		}
	}
	slices.SortStableFunc(chosen, func(a, b plugin.Point) int { return cmp.Compare(len(b.Text), len(a.Text)) })
	return chosen[:min(count, len(chosen))]
}

func (f SavedFeature) allowedDrift(embedder *host.Component) float64 {
	arithmetic := embedder.Revision().Arithmetic
	if strings.Contains(arithmetic, "int8") && arithmetic != f.Arithmetic {
		return roundedDrift
	}
	return drift
}

// usualDistance is the root mean square distance between neighbours in the list, over some coordinates.
func usualDistance(points []plugin.Point, start, end int) float64 {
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
