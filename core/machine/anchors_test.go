package machine

import (
	"testing"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/check"
)

func TestAnchorsCountAsFarAsTheyExplainTheFit(t *testing.T) {
	// Both coordinates vary alike and independently, and only the first tells the classes apart.
	anchored := func(x, y float32) (*Fit, *Blend, *Point) {
		space := NewSpace(linear)
		var points []plugin.Point
		for _, v := range [][]float32{{-1, -1}, {-1, 1}, {1, -1}, {1, 1}, {0, 0}, {x, y}, {0, 1}} {
			points = append(points, plugin.Point{Vector: v})
		}
		p := check.Must(space.Add(t.Context(), points))(t)
		examples := []Example{{Point: p[0]}, {Point: p[1]}, {Point: p[2], Label: 1}, {Point: p[3], Label: 1}}
		f := learn(t, &meansSolver{}, Settings{Search: Search{C: 0.25}, Uncalibrated: true}, examples).Fit() // f(x, y) = x
		fit, blend := space.Anchor(f, []Example{{Point: p[4]}, {Point: p[5], Label: 1}}, 2)
		return fit, blend, p[6]
	}
	// With a = 3(x + y), f explains half of a, so the blend is (f + 2·a/6)/(1 + 2·½) = x + y/2.
	fit, blend, up := anchored(3, 3)
	check.Near(t, "the fit's share", blend.Fit, 0.5, 1e-12)
	check.Near(t, "f(0, 1)", fit.Judge(up).Decision, 0.5, 1e-12)
	check.Near(t, "f(1, 1)", fit.Judge(fit.Examples[3].Point).Decision, 1.5, 1e-12)

	for _, useless := range [][2]float32{{0, 3}, {-3, 1}, {0, 0}} {
		if fit, blend, _ := anchored(useless[0], useless[1]); blend != nil || len(fit.Examples) != 4 {
			t.Errorf("the anchor %v got %+v", useless, blend)
		}
	}
}
