package eval

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/check"
)

func TestPairedTestsAgreeWithSciPy(t *testing.T) {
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
	check.OK(t, json.Unmarshal(check.Must(os.ReadFile("testdata/paired.json"))(t), &reference))
	if len(reference.Cases) != 12 {
		t.Fatalf("there are %d cases", len(reference.Cases))
	}
	// The resamples are not SciPy's. A standard error from 2,000 of them is itself good to 1.6%,
	// and the tolerance is three times that.
	z := func(p float64) float64 { return math.Sqrt2 * math.Erfcinv(p) }
	for _, c := range reference.Cases {
		task := Task{Type: TypeOf(c.Metric), Gold: c.Gold, Classes: 2, Metric: c.Metric}
		a, b := task.Sample(c.A...), task.Sample(c.B...)
		d, p := Bootstrap(a, b, c.SameSeeds)
		check.Near(t, "the difference", d.Value, c.Difference, 1e-12)
		check.Near(t, "half the interval", d.High-d.Value, c.Half, 0.05*c.Half)
		check.Near(t, "p as a normal score", z(p), z(c.P), 0.05*z(c.P)+1e-9)
		check.Near(t, "the low percentile", a.Less(b).Low, c.Percentiles[0], 0.12*c.Half)
		check.Near(t, "the high percentile", a.Less(b).High, c.Percentiles[1], 0.12*c.Half)
		if c.TTest != nil {
			check.Near(t, "p beside the paired t-test's", z(p), z(*c.TTest), 0.05*z(*c.TTest)+1e-9)
		}
		if _, _, p := McNemar(a, b); c.McNemar != nil {
			check.Near(t, "McNemar's p", p, *c.McNemar, 1e-10**c.McNemar)
		}
	}
}

func TestHolmStepsDown(t *testing.T) {
	for i, p := range Holm([]float64{0.04, 0.001, 0.03, 0.6, 0.01}) {
		check.Near(t, "an adjusted p", p, []float64{0.09, 0.005, 0.09, 0.6, 0.04}[i], 1e-15)
	}
}

func TestSeedsAloneSeldomMakeADifferenceReal(t *testing.T) {
	// One recipe twice, whose accuracy varies with the seed far more than the rows can explain.
	rng, task := rand.New(rand.NewPCG(1, 2)), Task{Type: plugin.Classification, Gold: make([]float64, 300), Classes: 2, Metric: "accuracy"}
	recipe := func() Sample {
		runs := make([][]float64, 3)
		for i := range runs {
			runs[i] = make([]float64, len(task.Gold))
			for row := range 100 + int(30*rng.NormFloat64()) {
				runs[i][row] = 1
			}
		}
		return task.Sample(runs...)
	}
	byRows, withSeeds := 0, 0
	for range 100 {
		a, b := recipe(), recipe()
		if _, _, p := McNemar(a, b); p < 0.05 {
			byRows++
		}
		if _, p := Bootstrap(a, b, true); p < 0.05 {
			withSeeds++
		}
	}
	if withSeeds > 10 || byRows < 50 {
		t.Errorf("of 100 pairs, %d differ with their seeds counted, and %d by rows alone", withSeeds, byRows)
	}
}
