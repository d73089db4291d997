package store

import (
	"bytes"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/langkern/langkern/core/internal/chain"
	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/internal/check"
)

func smallCheckpoint() *Checkpoint {
	return &Checkpoint{
		Format:    CheckpointFormat,
		ID:        "a1",
		Revisions: map[string]string{"models.writer": "v1"},
		Counts:    Counts{Seconds: 1.5, Notes: []string{"a note"}},
		Snapshot: chain.Snapshot{
			Width: 2,
			Points: []chain.SavedPoint{
				{ID: 0, Text: "good", Vector: []float32{0.1, -math.MaxFloat32}},
				{ID: 3, Text: "bad", Text2: "worse", Vector: []float32{math.SmallestNonzeroFloat32, 0}},
			},
			Seeds: []machine.SavedExample{{Point: 0, Label: 1}},
			Steps: 1,
		},
		Trace: []TraceRow{{Text: "bad", U: 0.3, LogAccept: new(math.Inf(1)), Accepted: true}},
	}
}

func encoded(t *testing.T, c *Checkpoint) []byte {
	t.Helper()
	var out bytes.Buffer
	check.OK(t, c.Encode(&out))
	return out.Bytes()
}

func TestACheckpointIsReadBackExactly(t *testing.T) {
	want := smallCheckpoint()
	check.DeepEqual(t, "the checkpoint", check.Must(DecodeCheckpoint(encoded(t, want)))(t), want)
}

func TestALaterCheckpointGivesOnlyItsFormat(t *testing.T) {
	later := smallCheckpoint()
	later.Format = CheckpointFormat + 1
	got := check.Must(DecodeCheckpoint(encoded(t, later)))(t)
	check.DeepEqual(t, "the checkpoint", got, &Checkpoint{Format: later.Format})
}

func TestACheckpointThatContradictsItselfIsRefused(t *testing.T) {
	for what, spoil := range map[string]func(*Checkpoint){
		"no format":        func(c *Checkpoint) { c.Format = 0 },
		"no width":         func(c *Checkpoint) { c.Width = 0 },
		"too few vectors":  func(c *Checkpoint) { c.Points[1].Vector = nil },
		"too many vectors": func(c *Checkpoint) { c.Width = 1 },
	} {
		t.Run(what, func(t *testing.T) {
			c := smallCheckpoint()
			spoil(c)
			_, err := DecodeCheckpoint(encoded(t, c))
			wantErrorIs(t, err, machine.ErrInconsistent)
		})
	}
}

func TestDamageToACheckpointNeverGoesUnnoticed(t *testing.T) {
	want := smallCheckpoint()
	whole := encoded(t, want)
	for i := range whole {
		if _, err := DecodeCheckpoint(whole[:i]); err == nil {
			t.Errorf("the first %d of %d bytes gave no error", i, len(whole))
		}
		// Some bytes of a zip file, such as its dates, are never read. Damage to those does no harm.
		damaged := slices.Clone(whole)
		damaged[i] ^= 1 << (i % 8)
		if got, err := DecodeCheckpoint(damaged); err == nil && !reflect.DeepEqual(got, want) {
			t.Errorf("with byte %d changed, got %+v, want an error or %+v", i, got, want)
		}
	}
}
