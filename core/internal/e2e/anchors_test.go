package e2e

// These tests are of anchors: seeds that are made from each label's own text or description.

import (
	"slices"
	"testing"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/internal/check"
)

func TestAnchorsAreSavedAndRefittedWithTheModel(t *testing.T) {
	t.Parallel()
	const labels = "task.labels=[" +
		"{name: billing, text: invoice payment refund}, {name: delivery, description: parcel or courier}, other]"
	for _, tc := range []struct {
		name    string
		sets    []string
		anchors int
	}{
		{"the defaults", nil, 3},
		{"one against one", []string{"solver.multiclass=ovo"}, 3},
		{"nystrom", []string{"kernel.plugin=nystrom"}, 3},
		{"ridge", []string{"solver.plugin=ridge"}, 3},
		{"anchors turned off", []string{"seeds.anchors=0"}, 0},
		{"smoother", []string{"solver.plugin=smoother"}, 0},
		{"a limit on support vectors", []string{"chain.max_support=9"}, 0},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			writer := newFakeService(t).asWriter("openai", "vllm")
			sets := append([]string{"seeds.anchors=2", labels, writer, "chain.accept=none"}, tc.sets...)
			run := newAccount(t).runRemote(sets...)

			var anchors []string
			for _, row := range run.support(t) {
				if row.Source == "anchor" {
					anchors = append(anchors, row.Text)
				}
			}
			if len(anchors) != tc.anchors {
				t.Fatalf("got the anchors %q, want %d of them", anchors, tc.anchors)
			}
			wantModelMatchesRun(t, run, 0)
			if tc.anchors == 0 {
				return
			}

			wantAmong(t, "the anchors", anchors, "parcel or courier. Messages to a shop. Category: parcel or courier")
			recorded := run.predictions(t)
			check.Near(t, "the decision of the seeds alone", recorded[0].SeedsOnlyDecision, recorded[0].Decision, 1e-6)

			model := run.model(t)
			refitted, _, err := model.Refit(t.Context(), nudged(model.Support()), classifyOptions())
			check.OK(t, err)
			wantRecordedPredictions(t, model.Info(), predictEach(t, refitted, recorded), recorded, refitTolerance)
		})
	}
}

// The stored model has anchors, and records how it was fitted.
func TestAStoredModelIsStillRefitted(t *testing.T) {
	t.Parallel()
	stored := finishedRun{dir: "testdata/stored/model-1"}
	model := stored.model(t)
	recorded := stored.predictions(t)
	wantRecordedPredictions(t, model.Info(), predictEach(t, model, recorded), recorded, 1e-6)

	refitted, _, err := model.Refit(t.Context(), nudged(model.Support()), classifyOptions())
	check.OK(t, err)
	withAnchors := predictEach(t, refitted, recorded)
	wantCorrectionsHold(t, model, recorded)
	wantRecordedPredictions(t, model.Info(), withAnchors, recorded, refitTolerance)

	// Once one anchor is removed, the others are fitted as ordinary sentences, which moves the bias.
	isBillingAnchor := func(s classify.Sentence) bool { return s.Text == "invoice payment refund" }
	fewer := slices.DeleteFunc(model.Support(), isBillingAnchor)
	unanchored, changes, err := model.Refit(t.Context(), fewer, classifyOptions())
	check.OK(t, err)
	check.Equal(t, "the sentences removed", changes.Removed, 1)
	got := predictEach(t, unanchored, recorded)[0]
	check.Equal(t, "the first row's label", got.Label, recorded[0].Label)
	wantNotEqual(t, "the bias", got.Explanation.Bias, withAnchors[0].Explanation.Bias)
}
