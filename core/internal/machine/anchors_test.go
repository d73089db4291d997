package machine

import (
	"fmt"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

// anchorAt fits f(x, y) = x to the corners of a square, and blends it with anchors at (0, 0) and (x, y).
// The two coordinates vary alike and independently, and only the first tells the classes apart.
func anchorAt(t *testing.T, cache *GramCache, x, y float32) (*Fit, *Blend) {
	t.Helper()
	examples := []Example{
		{Point: addPoint(t, cache, -1, -1)},
		{Point: addPoint(t, cache, -1, 1)},
		{Point: addPoint(t, cache, 1, -1), Label: 1},
		{Point: addPoint(t, cache, 1, 1), Label: 1},
	}
	anchors := []Example{{Point: addPoint(t, cache, 0, 0)}, {Point: addPoint(t, cache, x, y), Label: 1}}
	f := learn(t, &meansSolver{}, Settings{Search: Search{C: 0.25}, Uncalibrated: true}, examples).Fit()
	return cache.Anchor(f, anchors, 2, 0)
}

func TestAnchorsCountAsFarAsTheyExplainTheFit(t *testing.T) {
	// With a = 3(x + y), f explains half of a, so the blend is (f + 2·a/6)/(1 + 2·½) = x + y/2.
	cache := newLinearCache()
	fit, blend := anchorAt(t, cache, 3, 3)
	check.Near(t, "the fit's share", blend.Fit, 0.5, 1e-12)
	check.Near(t, "f(0, 1)", fit.Predict(addPoint(t, cache, 0, 1)).Decision, 0.5, 1e-12)
	check.Near(t, "f(1, 1)", fit.Predict(fit.Examples[3].Point).Decision, 1.5, 1e-12)
}

func TestAnchorsThatDoNotAgreeWithTheFitAreLeftOut(t *testing.T) {
	for _, anchor := range [][2]float32{{0, 3}, {-3, 1}, {0, 0}} {
		fit, blend := anchorAt(t, newLinearCache(), anchor[0], anchor[1])
		check.Equal(t, fmt.Sprint("the blend with the anchor ", anchor), blend, nil)
		check.Equal(t, fmt.Sprint("the examples with the anchor ", anchor), len(fit.Examples), 4)
	}
}

func TestCentringRemovesAnAnchorsLeadOverAllTexts(t *testing.T) {
	// The boundary is at x = 0. Every example has y = 5, so the second anchor is nearer to all of them.
	cache := newLinearCache()
	examples := []Example{{Point: addPoint(t, cache, -1, 5)}, {Point: addPoint(t, cache, 1, 5), Label: 1}}
	anchors := []Example{{Point: addPoint(t, cache, 0, 0)}, {Point: addPoint(t, cache, 1, 1), Label: 1}}
	f := learn(t, &meansSolver{}, Settings{Search: Search{C: 0.25}, Uncalibrated: true}, examples).Fit()
	onBoundary := addPoint(t, cache, 0, 5)

	plain, blend := cache.Anchor(f, anchors, 2, 0)
	check.Near(t, "the decision with no centring", plain.Predict(onBoundary).Decision, 5*blend.Anchors, 1e-12)
	centred, _ := cache.Anchor(f, anchors, 2, 1)
	check.Near(t, "the decision with centring", centred.Predict(onBoundary).Decision, 0, 1e-12)
}
