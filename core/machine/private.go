package machine

// This file keeps the text of a user's rows out of model.json, which people pass around and serve.
// The model has a row's vector and a stand-in for its text. A second file beside it has the text.

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/checksum"
)

// PrivateTexts is the file that goes with a model and is not shared.
type PrivateTexts struct {
	Format int `json:"format"`
	// Model is the checksum of the vectors of the model that it goes with.
	Model string `json:"model"`
	// Texts has each row's one or two texts, by its stand-in.
	Texts map[string][2]string `json:"texts"`
	// KernelState is here if the model has PrivateKernel.
	KernelState []byte `json:"kernel_state,omitempty"`
}

// ErrNeedsPrivate says that a model cannot work without its [PrivateTexts].
var ErrNeedsPrivate = errors.New("its kernel reads the text of your own rows, which model.json leaves out; " +
	"keep model.private.json beside it, or run its spec again with share_rows: true")

// eachText visits the support vectors and the landmarks.
func (m *Model) eachText(visit func(*SavedText)) {
	for i := range m.Support {
		visit(&m.Support[i])
	}
	for i := range m.Landmarks {
		visit(&m.Landmarks[i])
	}
}

const standInForm = "(private row %d)"

func standIn(number int) string { return fmt.Sprintf(standInForm, number) }

// IsStandIn reports whether a text has the form of a stand-in.
func IsStandIn(text string) bool {
	var number int
	_, err := fmt.Sscanf(text, standInForm, &number)
	return err == nil && text == standIn(number)
}

// NewStandIns returns a function that gives stand-ins which the model has not used.
func (m *Model) NewStandIns() func() string {
	used := map[string]bool{}
	for name := range m.private {
		used[name] = true
	}
	m.eachText(func(t *SavedText) { used[t.StandIn] = true })
	number := 0
	return func() string {
		for number++; used[standIn(number)]; {
			number++
		}
		return standIn(number)
	}
}

// HasPrivate reports whether the model was made with texts that are private.
func (m *Model) HasPrivate() bool {
	found := len(m.private) > 0
	m.eachText(func(t *SavedText) { found = found || t.StandIn != "" })
	return found
}

// MarkPrivate gives a stand-in to each of the model's texts that is among the items.
func (m *Model) MarkPrivate(items map[plugin.Item]bool) {
	standIns := map[plugin.Item]string{}
	m.eachText(func(t *SavedText) {
		if items[t.Item()] && standIns[t.Item()] == "" {
			standIns[t.Item()] = standIn(len(standIns) + 1)
		}
		t.StandIn = standIns[t.Item()]
	})
}

// inheritPrivate marks the texts that are private in the model which this one was refitted from, or among
// those that the refit was given. That includes those which an earlier refit had dropped.
func (m *Model) inheritPrivate(from *Model, given []SavedText) {
	standIns := map[plugin.Item]string{}
	for _, t := range slices.Concat(given, from.Support, from.Landmarks) {
		if t.StandIn != "" {
			standIns[t.Item()] = t.StandIn
		}
	}
	for name, texts := range from.private {
		standIns[plugin.Item{Text: texts[0], Text2: texts[1]}] = name
	}
	m.eachText(func(t *SavedText) { t.StandIn = standIns[t.Item()] })
	m.private = from.private
	m.PrivateKernel = from.PrivateKernel
}

// Public returns the text as others may see it.
func (t SavedText) Public() SavedText {
	if t.StandIn == "" {
		return t
	}
	t.Text = t.StandIn
	if t.Text2 != "" {
		t.Text2 = t.StandIn
	}
	return t
}

// withheld reports whether only the text's stand-in is known.
func (t SavedText) withheld() bool { return t.StandIn != "" && t.Text == t.StandIn }

// Split returns the model as it is saved, and what that leaves out. The second is nil if that is nothing.
func (m *Model) Split() (*Model, *PrivateTexts) {
	public := *m
	public.Support = slices.Clone(m.Support)
	public.Landmarks = slices.Clone(m.Landmarks)
	private := &PrivateTexts{Format: ModelFormat, Model: m.vectorsChecksum(), Texts: map[string][2]string{}}
	maps.Copy(private.Texts, m.private)
	public.eachText(func(t *SavedText) {
		if t.StandIn != "" && !t.withheld() {
			private.Texts[t.StandIn] = [2]string{t.Text, t.Text2}
		}
		*t = t.Public()
	})
	if m.PrivateKernel {
		private.KernelState = m.Kernel.State
		public.Kernel.State = nil
	}
	if len(private.Texts) == 0 && !m.PrivateKernel {
		return &public, nil
	}
	return &public, private
}

// Join undoes [Model.Split]. It ignores texts that go with another model.
func (m *Model) Join(private *PrivateTexts) {
	if private.Model != m.vectorsChecksum() {
		return
	}
	m.private = private.Texts
	m.eachText(func(t *SavedText) {
		if texts, found := private.Texts[t.StandIn]; found {
			t.Text = texts[0]
			t.Text2 = texts[1]
		}
	})
	if m.PrivateKernel {
		m.Kernel.State = private.KernelState
	}
}

func (m *Model) vectorsChecksum() string { return checksum.Of(m.Vectors) }
