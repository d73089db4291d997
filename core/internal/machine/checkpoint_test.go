package machine

import (
	"encoding/json"
	"reflect"
	"slices"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

func TestASavedFitIsReadBackPackedOrPlain(t *testing.T) {
	l, _ := learnThreeLabels(t, &positivesSolver{})
	want := l.Fit().Save()
	want.Decisions = [][]float64{{0.1, 1e-300}}
	for name, form := range map[string]any{"packed": want, "plain": plainFit(want)} {
		data := check.Must(json.Marshal(form))(t)
		var got SavedFit
		check.OK(t, json.Unmarshal(data, &got))
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestRepeatedWeightsTakeLittleRoomWhenSaved(t *testing.T) {
	const weights = 100_000
	saved := SavedFit{Problems: []SavedProblem{{Bounds: slices.Repeat([]float64{1.0 / 3}, weights)}}}
	if size := len(check.Must(json.Marshal(saved))(t)); size > weights {
		t.Errorf("%d equal bounds take %d bytes, want less than one each", weights, size)
	}
}
