package machine

import (
	"encoding/json"
	"testing"

	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

// smallModel returns a consistent model of two classes, with one support vector for each.
func smallModel(t *testing.T) *Model {
	t.Helper()
	points := []contract.Point{{Vector: []float32{-1}}, {Vector: []float32{1}}}
	return &Model{
		Format:   ModelFormat,
		Labels:   []string{"no", "yes"},
		Scheme:   Scheme{Type: contract.Classification, Classes: 2},
		Features: []SavedFeature{{}},
		Support:  []SavedText{{Text: "a", Label: new(0)}, {Text: "b", Label: new(1)}},
		Machines: []Expansion{{Rows: []int{0, 1}, Weights: []float64{-1, 1}}},
		Training: &Training{C: 1, NonSupportCounts: []int{0, 0}},
		Width:    1,
		Vectors:  check.Must(encodeVectors(points))(t),
		Checks:   &Checks{Points: []int{1}, Kernel: [][]float64{{1}}},
	}
}

func isSound(t *testing.T, m *Model) bool {
	t.Helper()
	return ModelIsSound(check.Must(json.Marshal(m))(t))
}

func TestAModelWithAnyOneFaultIsNotSound(t *testing.T) {
	check.Equal(t, "whether the intact model is sound", isSound(t, smallModel(t)), true)
	for name, damage := range map[string]func(*Model){
		"no format":              func(m *Model) { m.Format = 0 },
		"a later format":         func(m *Model) { m.Format++ },
		"an unknown task":        func(m *Model) { m.Type = "ranking" },
		"too few labels":         func(m *Model) { m.Labels = m.Labels[:1] },
		"no features":            func(m *Model) { m.Features = nil },
		"a mean with no scale":   func(m *Model) { m.Features[0].Mean = []float64{0} },
		"a text with no label":   func(m *Model) { m.Support[0].Label = nil },
		"a label out of range":   func(m *Model) { m.Support[0].Label = new(2) },
		"no expansion":           func(m *Model) { m.Machines = nil },
		"a row out of range":     func(m *Model) { m.Machines[0].Rows[1] = 2 },
		"too few weights":        func(m *Model) { m.Machines[0].Weights = []float64{1} },
		"too few divisors":       func(m *Model) { m.Machines[0].Divisors = []float64{1} },
		"no C":                   func(m *Model) { m.Training.C = 0 },
		"no counts":              func(m *Model) { m.Training.NonSupportCounts = nil },
		"a check out of range":   func(m *Model) { m.Checks.Points[0] = 2 },
		"a check with no values": func(m *Model) { m.Checks.Kernel[0] = nil },
		"vectors that are cut":   func(m *Model) { m.Vectors = m.Vectors[:len(m.Vectors)-1] },
		"too large a width":      func(m *Model) { m.Width = 2 },
	} {
		m := smallModel(t)
		damage(m)
		check.Equal(t, "whether a model is sound with "+name, isSound(t, m), false)
	}
}

func TestPrivateTextsJoinOnlyTheirOwnModel(t *testing.T) {
	m := smallModel(t)
	m.MarkPrivate(map[contract.Item]bool{{Text: "b"}: true})

	own, private := m.Split()
	own.Join(private)
	check.Equal(t, "the text in its own model", own.Support[1].Text, "b")

	other, _ := m.Split()
	other.Vectors = []byte("other vectors")
	other.Join(private)
	check.Equal(t, "the text in another model", other.Support[1].Text, "(private row 1)")
}
