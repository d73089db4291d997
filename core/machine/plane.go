package machine

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/internal/random"
)

// planePoints is the most examples that a plane shows.
const planePoints = 400

// Plane is a fit's examples in two dimensions of the kernel's own feature space. Across is f(x) of
// one problem, so the contours of f are exact, whatever the kernel. Up is the direction in which the
// examples vary most, among those uncorrelated with f.
type Plane struct {
	// Plus and Minus are the labels on the problem's two sides. Minus is -1 for all the rest.
	Plus  int `json:"plus"`
	Minus int `json:"minus"`
	// Of is how many examples the problem has. Points are those, or an evenly spaced choice of them.
	Of     int          `json:"of"`
	Points []PlanePoint `json:"points"`
}

// PlanePoint is one example on a [Plane].
type PlanePoint struct {
	Text  string  `json:"text"`
	Text2 string  `json:"text2,omitempty"`
	Label int     `json:"label"`
	Alpha float32 `json:"alpha"`
	X     float32 `json:"x"`
	Y     float32 `json:"y"`
}

// Plane shows the problem with the most support vectors.
func (f *Fit) Plane() Plane {
	var hardest, most int
	for i, m := range f.machines {
		if n := floats.Count(func(w float64) bool { return w != 0 }, m.Weights); n > most {
			hardest, most = i, n
		}
	}
	m, c := f.machines[hardest], f.scheme.contests()[hardest]
	var members []int
	for i, e := range f.Examples {
		if c.sign(e.Label) != 0 {
			members = append(members, i)
		}
	}
	alphas := make([]float64, len(f.Examples))
	for j, row := range m.Rows {
		alphas[row] = math.Abs(m.Weights[j])
	}
	p := Plane{Plus: c.plus, Minus: c.minus, Of: len(members)}
	shown := make([]Example, min(p.Of, planePoints))
	across := make([]float64, len(shown))
	for i := range shown {
		row := members[i*p.Of/len(shown)]
		e := f.Examples[row]
		shown[i] = e
		across[i] = m.at(e.sight(f.Kernel, f.Examples))
		p.Points = append(p.Points, PlanePoint{
			Text: e.Text, Text2: e.Text2, Label: e.Label, Alpha: float32(alphas[row]), X: float32(across[i]),
		})
		if len(m.Divisors) > 0 {
			p.Points[i].Alpha = 1
		}
	}
	gram := make([][]float64, len(shown))
	for i, e := range shown {
		x := e.sight(f.Kernel, shown)
		for j := 0; j < len(shown) && x.features != nil; j++ {
			x.kernel = append(x.kernel, numeric.Dot(x.features, shown[j].sights[f.Kernel].features))
		}
		gram[i] = x.kernel
	}
	for i, y := range widest(gram, across) {
		p.Points[i].Y = float32(y)
	}
	return p
}

// widest returns the first kernel principal component once the constant and one other direction have
// been projected out, by power iteration.
func widest(gram [][]float64, without []float64) []float64 {
	n := len(gram)
	centre := func(v []float64) { floats.AddConst(-floats.Sum(v)/float64(n), v) }
	unit := func(v []float64) (length float64) {
		if length = floats.Norm(v, 2); length > 1e-12 {
			floats.Scale(1/length, v)
		}
		return length
	}
	centre(without)
	unit(without)
	v, next, rng, value := make([]float64, n), make([]float64, n), random.New(0, "plane"), 0.0
	for i := range v {
		v[i] = rng.NormFloat64()
	}
	for round := range 60 {
		for i := 0; i < n && round > 0; i++ {
			next[i] = floats.Dot(gram[i], v)
		}
		if round > 0 {
			v, next = next, v
		}
		centre(v)
		floats.AddScaled(v, -floats.Dot(v, without), without)
		value = unit(v)
	}
	floats.Scale(math.Sqrt(value), v)
	return v
}
