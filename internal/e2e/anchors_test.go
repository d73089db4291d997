package e2e

import (
	"slices"
	"testing"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/trace"
	"github.com/langkern/langkern/internal/check"
)

const anchoredLabels = "task.labels=[{name: billing, text: invoice payment refund}, {name: delivery, description: parcel or courier}, other]"

func TestAnchorsAreSavedAndRefittedWithTheModel(t *testing.T) {
	for sets, want := range map[string]int{
		"": 3, "solver.multiclass=ovo": 3, "kernel.plugin=nystrom": 3, "solver.plugin=ridge": 3,
		"seeds.anchors=0": 0, "solver.plugin=smoother": 0, "chain.max_support=9": 0,
	} {
		t.Run(sets, func(t *testing.T) {
			t.Parallel()
			f := newAccount(t).run(append(split("seeds.anchors=2;"+sets), anchoredLabels, newFakeService(t).writer("openai", "vllm", ""), "chain.accept=none")...)
			anchors := slices.DeleteFunc(table[trace.Support](t, f, result.SupportFile), func(s trace.Support) bool { return s.Source != "anchor" })
			if len(anchors) != want || (want > 0 && !slices.ContainsFunc(anchors, func(s trace.Support) bool { return s.Text == "Messages to a shop. Category: parcel or courier" })) {
				t.Fatalf("the anchors are %+v", anchors)
			}
			if predictsAsRecorded(t, f, 0); want == 0 {
				return
			}
			m, rows := check.Must(classify.Read(f.dir))(t), table[trace.Prediction](t, f, result.PredictionsFile)
			check.Near(t, "the decision of the seeds alone", rows[0].SeedsOnlyDecision, rows[0].Decision, 1e-6)
			again, _, err := m.Refit(t.Context(), m.Support(), opening())
			check.OK(t, err)
			asRecorded(t, m.Info(), answers(t, again, rows), rows, 5e-3)
		})
	}
}

// The stored model has anchors, and says how it was fitted.
func TestAStoredModelIsStillRefitted(t *testing.T) {
	t.Parallel()
	f := finished{dir: "testdata/stored/model-1"}
	m, rows := check.Must(classify.Read(f.dir))(t), table[trace.Prediction](t, f, result.PredictionsFile)
	asRecorded(t, m.Info(), answers(t, m, rows), rows, 1e-6)
	again, _, err := m.Refit(t.Context(), m.Support(), opening())
	check.OK(t, err)
	asRecorded(t, m.Info(), answers(t, again, rows), rows, 5e-3)

	// Without one anchor, the others are sentences like any other.
	fewer := slices.DeleteFunc(m.Support(), func(s classify.Sentence) bool { return s.Text == "invoice payment refund" })
	plain, changes, err := m.Refit(t.Context(), fewer, opening())
	if check.OK(t, err); changes.Removed != 1 || answers(t, plain, rows)[0].Label != rows[0].Label || answers(t, plain, rows)[0].Explanation.Bias == answers(t, again, rows)[0].Explanation.Bias {
		t.Errorf("got %+v and %+v", changes, answers(t, plain, rows)[0])
	}
}
