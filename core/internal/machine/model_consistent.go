package machine

// This file checks the content of a model that has been read. Its file may be damaged or edited, and the rest of
// the package indexes the model's slices without checking them again.

import (
	"encoding/json"
	"slices"

	"github.com/langkern/langkern/internal/contract"
)

const (
	// maxWidth is the most features that a model may give a text.
	maxWidth = 1 << 24
	// maxVectorBytes is the most that a model's vectors may take once they are decompressed.
	maxVectorBytes = 2 << 30
)

// ModelIsSound reports whether this build can use the content of a model.json, including its vectors.
func ModelIsSound(data []byte) bool {
	var m Model
	if err := json.Unmarshal(data, &m); err != nil {
		return false
	}
	if m.Format > ModelFormat || !m.Consistent() {
		return false
	}
	_, err := m.decodePoints()
	return err == nil
}

// Consistent reports whether the sizes and indices in the model's parts agree. It does not decode the vectors.
func (m *Model) Consistent() bool {
	// Each check may rely on those before it.
	return m.Format >= 1 &&
		m.hasValidClasses() &&
		m.hasValidFeatures() &&
		m.hasValidSupport() &&
		m.hasValidMachines() &&
		m.hasValidTraining() &&
		m.hasValidCorrections() &&
		m.hasValidChecks()
}

func (m *Model) hasValidClasses() bool {
	if len(m.Labels) != m.Classes || (m.Spellings != nil && len(m.Spellings) != m.Classes) {
		return false
	}
	switch m.Type {
	case contract.Classification:
		return m.Classes >= 2
	case contract.Regression:
		return m.Classes >= 1 && len(m.Values) == m.Classes
	case contract.OneClass:
		return m.Classes == 1
	}
	return false
}

func (m *Model) hasValidFeatures() bool {
	if len(m.Features) == 0 || m.Width < 1 || m.Width > maxWidth {
		return false
	}
	for _, block := range m.Features {
		if len(block.Mean) != len(block.Scale) {
			return false
		}
	}
	vectorBytes := 4 * int64(m.Width) * int64(len(m.Texts()))
	return vectorBytes <= maxVectorBytes
}

func (m *Model) hasValidSupport() bool { return haveLabels(m.Support, m.Classes) }

func haveLabels(texts []SavedText, classes int) bool {
	return !slices.ContainsFunc(texts, func(t SavedText) bool { return t.Label == nil || !isIndex(*t.Label, classes) })
}

func (m *Model) hasValidCorrections() bool {
	c := m.Corrections
	if c == nil {
		return true
	}
	classes := len(m.AllLabels())
	return m.Type == contract.Classification && haveLabels(c.Texts, classes) && c.Fits(len(c.Texts), classes)
}

func (m *Model) hasValidMachines() bool {
	if len(m.Machines) != m.problemCount() {
		return false
	}
	primalWidth := len(m.Machines[0].Primal)
	if len(m.Landmarks) > 0 && primalWidth != len(m.Landmarks) {
		return false
	}
	for _, e := range m.Machines {
		if !e.hasValidRows(len(m.Support)) || !e.hasValidDivisors() || len(e.Primal) != primalWidth {
			return false
		}
	}
	return true
}

// hasValidRows reports whether each row has a weight, and is the index of one of n examples.
func (e Expansion) hasValidRows(n int) bool {
	return len(e.Rows) == len(e.Weights) && areIndices(e.Rows, n)
}

func (e Expansion) hasValidDivisors() bool {
	if !e.isSmoother() {
		return true
	}
	return len(e.Divisors) == len(e.Rows) && len(e.PrimalDivisors) == len(e.Primal)
}

func (m *Model) hasValidTraining() bool {
	t := m.Training
	if t == nil {
		return true
	}
	validCounts := len(t.NonSupportCounts) == m.Classes && slices.Min(t.NonSupportCounts) >= 0
	validWeights := t.ClassWeights == nil || len(t.ClassWeights) == m.Classes
	validBlend := t.Blend == nil || len(t.Blend.Levels) == 0 || len(t.Blend.Levels) == m.Classes
	return t.C > 0 && validCounts && validWeights && validBlend
}

func (m *Model) hasValidChecks() bool {
	c := m.Checks
	if c == nil {
		return true
	}
	validPoints := areIndices(c.Points, len(m.Texts()))
	validProbe := c.Probe == nil || len(c.Probe) == m.Width
	return validPoints && validProbe && isSquare(c.Kernel, len(c.Points))
}

// isIndex reports whether i is an index into a list of n.
func isIndex(i, n int) bool { return 0 <= i && i < n }

func areIndices(indices []int, n int) bool {
	return !slices.ContainsFunc(indices, func(i int) bool { return !isIndex(i, n) })
}

// isSquare reports whether a matrix has n rows of n values.
func isSquare(matrix [][]float64, n int) bool {
	hasOtherLength := func(row []float64) bool { return len(row) != n }
	return len(matrix) == n && !slices.ContainsFunc(matrix, hasOtherLength)
}
