package machine

import (
	"testing"

	"github.com/langkern/langkern/internal/check"
)

func TestTheAverageIsTheMeanOfTheChainsFunctions(t *testing.T) {
	examples := onALine(t, newLinearCache(), -1, -2, 1, 2, -7, 4, 9)
	seeds := learn(t, &meansSolver{}, Settings{Search: Search{C0: []float64{8}, Folds: 2}}, examples[:4])
	a := seeds.WithFit(seeds.Fit())
	a.Keep(check.Must(a.Try(t.Context(), examples[4]))(t))
	b := seeds.WithFit(seeds.Fit())
	b.Keep(check.Must(b.Try(t.Context(), examples[5]))(t))

	mean := check.Must(Average(t.Context(), []*Learner{a, b}))(t)
	x := examples[6].Point
	want := (a.Fit().Predict(x).Decision + b.Fit().Predict(x).Decision) / 2
	check.Near(t, "f", mean.Predict(x).Decision, want, 1e-12)
	check.Near(t, "a seed's α", mean.Alpha(0), 8.0/5, 1e-12)
	check.Near(t, "the α of an example that one chain has", mean.Alpha(5), 4.0/5, 1e-12)
}

func TestPruningTakesFromTheClassesInTurn(t *testing.T) {
	// Every α is equal, so within a class the largest margin comes first.
	l := learn(t, &meansSolver{}, fixedC, onALine(t, newLinearCache(), -1, 1, 2, 3, 4))
	pruned := check.Must(l.Prune(t.Context(), l.Fit(), 3))(t)
	var positions []float32
	for _, e := range pruned.Examples {
		positions = append(positions, e.Vector[0])
	}
	wantSlice(t, "the examples that are kept", positions, -1, 4, 3)
}
