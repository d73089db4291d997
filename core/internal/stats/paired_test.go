package stats

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

// zScore returns the normal score that has a two-sided p-value. Tolerances are easier to set on that scale.
func zScore(p float64) float64 { return math.Sqrt2 * math.Erfcinv(p) }

// allZeros returns a task in which a prediction of 0 is right, and one of 1 is wrong.
func allZeros(rows int) Task {
	return Task{Type: contract.Classification, Gold: make([]float64, rows), Classes: 2, Metric: "accuracy"}
}

func TestPairedTestsAgreeWithSciPy(t *testing.T) {
	t.Parallel()
	var reference struct {
		Cases []struct {
			Metric              string
			Gold, Percentiles   []float64
			A, B                [][]float64
			SameSeeds           bool
			Difference, Half, P float64
			McNemar, TTest      *float64
		}
	}
	readReference(t, "testdata/paired.json", &reference)
	if len(reference.Cases) != 12 {
		t.Fatalf("got %d cases, want 12", len(reference.Cases))
	}

	// The resamples are not SciPy's. A standard error from 2,000 of them is itself good to 1.6%,
	// and the tolerance is three times that.
	for _, c := range reference.Cases {
		task := Task{Type: TypeOf(c.Metric), Gold: c.Gold, Classes: 2, Metric: c.Metric}
		a, b := task.Sample(c.A...), task.Sample(c.B...)

		d, p := BootstrapTest(a, b, c.SameSeeds)
		check.Near(t, "the difference", d.Value, c.Difference, 1e-12)
		check.Near(t, "half the interval", d.High-d.Value, c.Half, 0.05*c.Half)
		check.Near(t, "p as a normal score", zScore(p), zScore(c.P), 0.05*zScore(c.P)+1e-9)
		check.Near(t, "the low percentile", a.Minus(b).Low, c.Percentiles[0], 0.12*c.Half)
		check.Near(t, "the high percentile", a.Minus(b).High, c.Percentiles[1], 0.12*c.Half)

		if c.TTest != nil {
			want := zScore(*c.TTest)
			check.Near(t, "p beside the paired t-test's", zScore(p), want, 0.05*want+1e-9)
		}
		if c.McNemar != nil {
			want := *c.McNemar
			_, _, got := McNemar(a, b)
			check.Near(t, "McNemar's p", got, want, 1e-10*want)
		}
	}
}

func TestWithoutVarianceTheBootstrapTestIsASignTest(t *testing.T) {
	task := allZeros(5)
	right := task.Sample([]float64{0, 0, 0, 0, 0})
	wrong := task.Sample([]float64{1, 1, 1, 1, 1})

	d, p := BootstrapTest(right, wrong, true)
	if want := (Estimate{Value: 1, Low: 1, High: 1}); d != want {
		t.Errorf("got the difference %+v, want %+v", d, want)
	}
	check.Near(t, "p for five wins", p, 2.0/32, 1e-12)

	_, p = BootstrapTest(right, right, true)
	check.Near(t, "p for no difference", p, 1, 0)
}

func TestMcNemarCountsARowByItsShareOfRepeats(t *testing.T) {
	task := allZeros(6)
	a := task.Sample([]float64{0, 0, 0, 0, 1, 0}, []float64{0, 0, 1, 1, 1, 0})
	b := task.Sample([]float64{1, 1, 1, 1, 0, 0})
	wins, losses, p := McNemar(a, b)
	if wins != 4 {
		t.Errorf("got %d wins, want 4", wins)
	}
	if losses != 1 {
		t.Errorf("got %d losses, want 1", losses)
	}
	check.Near(t, "p", p, 2*(1+5)/32.0, 1e-12)
}

func TestHolmStepsDown(t *testing.T) {
	want := []float64{0.09, 0.005, 0.09, 0.6, 0.04}
	for i, p := range Holm([]float64{0.04, 0.001, 0.03, 0.6, 0.01}) {
		check.Near(t, "an adjusted p", p, want[i], 1e-15)
	}
}

func TestHolmNeverExceedsOne(t *testing.T) {
	for _, p := range Holm([]float64{0.6, 0.7}) {
		check.Near(t, "an adjusted p", p, 1, 0)
	}
}

func TestSeedsAloneSeldomMakeADifferenceSignificant(t *testing.T) {
	t.Parallel()
	// Both sides are one recipe, whose accuracy varies with the seed far more than the rows can explain.
	rng := rand.New(rand.NewPCG(1, 2))
	task := allZeros(300)
	runRecipe := func() Sample {
		repeats := make([][]float64, 3)
		for i := range repeats {
			repeats[i] = make([]float64, len(task.Gold))
			wrong := 100 + int(30*rng.NormFloat64())
			for row := range wrong {
				repeats[i][row] = 1
			}
		}
		return task.Sample(repeats...)
	}

	var byRowsAlone, withSeeds int
	for range 100 {
		a, b := runRecipe(), runRecipe()
		if _, _, p := McNemar(a, b); p < 0.05 {
			byRowsAlone++
		}
		if _, p := BootstrapTest(a, b, true); p < 0.05 {
			withSeeds++
		}
	}
	if withSeeds > 10 {
		t.Errorf("%d of 100 pairs differ with their seeds counted, want at most 10", withSeeds)
	}
	if byRowsAlone < 50 {
		t.Errorf("%d of 100 pairs differ by rows alone, want at least 50", byRowsAlone)
	}
}
