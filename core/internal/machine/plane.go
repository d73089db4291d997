package machine

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/internal/linalg"
	"github.com/langkern/langkern/internal/random"
)

// maxPlanePoints is the most examples that a [Plane] shows.
const maxPlanePoints = 400

// Plane is a projection of one binary problem's examples onto two dimensions, for a scatter plot.
//
// X is the decision value f(x), so the boundary and the margins are straight lines under any kernel. Y is the
// first kernel principal component among the directions that are uncorrelated with f.
type Plane struct {
	// Plus and Minus are the problem's positive and negative labels. Minus is -1 for all the other labels.
	Plus  int `json:"plus"`
	Minus int `json:"minus"`
	// Total is the number of examples in the problem.
	Total int `json:"of"`
	// Points are those examples, or an evenly spaced sample of them if there are many.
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

// Plane projects the problem that has the most support vectors.
func (f *Fit) Plane() Plane {
	hardest := f.problemWithMostSupport()
	problem := f.scheme.binaryProblems()[hardest]
	expansion := f.expansions[hardest]

	var members []int
	for i, e := range f.Examples {
		if problem.includes(e.Label) {
			members = append(members, i)
		}
	}
	alphas := make([]float64, len(f.Examples))
	for j, row := range expansion.Rows {
		alphas[row] = math.Abs(expansion.Weights[j])
	}

	plane := Plane{Plus: problem.positive, Minus: problem.negative, Total: len(members)}
	shown := make([]Example, min(len(members), maxPlanePoints))
	decisions := make([]float64, len(shown))
	for i := range shown {
		row := members[i*len(members)/len(shown)]
		e := f.Examples[row]
		shown[i] = e
		decisions[i] = expansion.decision(e.rowAgainst(f.Kernel, f.Examples))
		point := PlanePoint{
			Text:  e.Text,
			Text2: e.Text2,
			Label: e.Label,
			Alpha: float32(alphas[row]),
			X:     float32(decisions[i]),
		}
		if expansion.isSmoother() {
			point.Alpha = 1
		}
		plane.Points = append(plane.Points, point)
	}
	for i, y := range principalComponent(gramMatrix(shown, f.Kernel), decisions) {
		plane.Points[i].Y = float32(y)
	}
	return plane
}

func (f *Fit) problemWithMostSupport() int {
	var best, bestCount int
	for i, e := range f.expansions {
		if count := e.supportCount(); count > bestCount {
			best = i
			bestCount = count
		}
	}
	return best
}

// gramMatrix returns the examples' whole Gram matrix. For a kernel that gives features, it has their dot products.
func gramMatrix(examples []Example, kernel int) [][]float64 {
	gram := make([][]float64, len(examples))
	for i, e := range examples {
		row := e.rowAgainst(kernel, examples)
		if row.features == nil {
			gram[i] = row.values
			continue
		}
		for _, other := range examples {
			gram[i] = append(gram[i], linalg.Dot(row.features, other.rows[kernel].features))
		}
	}
	return gram
}

// principalComponent returns the points' coordinates on the first kernel principal component, once the constant
// vector and the excluded one have been projected out. It uses power iteration, and overwrites excluded.
func principalComponent(gram [][]float64, excluded []float64) []float64 {
	const iterations = 59
	centre(excluded)
	normalise(excluded)
	project := func(v []float64) {
		centre(v)
		floats.AddScaled(v, -floats.Dot(v, excluded), excluded)
	}

	rng := random.New(0, "plane")
	v := make([]float64, len(gram))
	for i := range v {
		v[i] = rng.NormFloat64()
	}
	project(v)
	normalise(v)

	product := make([]float64, len(gram))
	var eigenvalue float64
	for range iterations {
		for i, row := range gram {
			product[i] = floats.Dot(row, v)
		}
		copy(v, product)
		project(v)
		eigenvalue = normalise(v)
	}
	floats.Scale(math.Sqrt(eigenvalue), v)
	return v
}

func centre(v []float64) { floats.AddConst(-floats.Sum(v)/float64(len(v)), v) }

// normalise scales v to length 1, unless it is nearly 0. It returns the length that v had.
func normalise(v []float64) float64 {
	length := floats.Norm(v, 2)
	if length > 1e-12 {
		floats.Scale(1/length, v)
	}
	return length
}
