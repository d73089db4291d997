package machine

// This file keeps the text of a user's own rows out of model.json, which people share and serve. For such a row,
// model.json has the vector and a placeholder, such as "(private row 3)". A second file beside it has the text.

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/langkern/langkern/internal/checksum"
	"github.com/langkern/langkern/internal/contract"
)

// PrivateTexts is the content of model.private.json, which belongs with a model and is not shared.
type PrivateTexts struct {
	Format int `json:"format"`
	// Model is the checksum of the vectors of the model that the texts belong to.
	Model string `json:"model"`
	// Texts maps each placeholder to its row's Text and Text2.
	Texts map[string][2]string `json:"texts"`
	// KernelState is the kernel's fitted state, if the model has PrivateKernel.
	KernelState []byte `json:"kernel_state,omitempty"`
}

// ErrNeedsPrivate says that a model cannot work without its [PrivateTexts].
var ErrNeedsPrivate = errors.New("its kernel reads the text of your own rows, which model.json leaves out; " +
	"keep model.private.json beside it, or run its spec again with share_rows: true")

const placeholderFormat = "(private row %d)"

func placeholder(number int) string { return fmt.Sprintf(placeholderFormat, number) }

// IsPlaceholder reports whether a text has the form of a placeholder.
func IsPlaceholder(text string) bool {
	var number int
	_, err := fmt.Sscanf(text, placeholderFormat, &number)
	return err == nil && text == placeholder(number)
}

func (t SavedText) isPrivate() bool { return t.Placeholder != "" }

// isMissing reports whether the text is private and has not been joined to the model.
func (t SavedText) isMissing() bool { return t.isPrivate() && t.Text == t.Placeholder }

// Public returns the text as others may see it, which for a private text is its placeholder.
func (t SavedText) Public() SavedText {
	if !t.isPrivate() {
		return t
	}
	t.Text = t.Placeholder
	if t.Text2 != "" {
		t.Text2 = t.Placeholder
	}
	return t
}

// eachText visits each of [Model.Texts], and may change it.
func (m *Model) eachText(visit func(*SavedText)) {
	for i := range m.Support {
		visit(&m.Support[i])
	}
	for i := range m.Landmarks {
		visit(&m.Landmarks[i])
	}
	for i := range m.Corrected() {
		visit(&m.Corrections.Texts[i])
	}
}

// HasPrivate reports whether the model was made with any private text.
func (m *Model) HasPrivate() bool {
	return len(m.privateTexts) > 0 || slices.ContainsFunc(m.Texts(), SavedText.isPrivate)
}

// MarkPrivate gives a placeholder to each of the model's texts that is among the items.
func (m *Model) MarkPrivate(items map[contract.Item]bool) {
	placeholders := map[contract.Item]string{}
	m.eachText(func(t *SavedText) {
		item := t.Item()
		if items[item] && placeholders[item] == "" {
			number := len(placeholders) + 1
			placeholders[item] = placeholder(number)
		}
		t.Placeholder = placeholders[item]
	})
}

// UnusedPlaceholders returns a function that gives, on each call, another placeholder that the model does not use.
func (m *Model) UnusedPlaceholders() func() string {
	used := map[string]bool{}
	for name := range m.privateTexts {
		used[name] = true
	}
	for _, t := range m.Texts() {
		used[t.Placeholder] = true
	}
	number := 0
	return func() string {
		number++
		for used[placeholder(number)] {
			number++
		}
		return placeholder(number)
	}
}

// inheritPrivate marks the texts of a refitted model. A text is private if it was so among the texts given to the
// refit, or in the original model. That includes private texts which an earlier refit had dropped.
func (m *Model) inheritPrivate(original *Model, given []SavedText) {
	placeholders := map[contract.Item]string{}
	for _, t := range slices.Concat(given, original.Texts()) {
		if t.isPrivate() {
			placeholders[t.Item()] = t.Placeholder
		}
	}
	for name, texts := range original.privateTexts {
		placeholders[contract.Item{Text: texts[0], Text2: texts[1]}] = name
	}
	m.eachText(func(t *SavedText) { t.Placeholder = placeholders[t.Item()] })
	m.privateTexts = original.privateTexts
	m.PrivateKernel = original.PrivateKernel
}

// Split returns the model as it may be shared, and what that leaves out. If it leaves out nothing, the second
// result is nil.
func (m *Model) Split() (*Model, *PrivateTexts) {
	public := *m
	public.Support = slices.Clone(m.Support)
	public.Landmarks = slices.Clone(m.Landmarks)
	if m.Corrections != nil {
		public.Corrections = new(*m.Corrections)
		public.Corrections.Texts = slices.Clone(m.Corrections.Texts)
	}
	private := &PrivateTexts{Format: firstFormat, Model: m.vectorsChecksum(), Texts: map[string][2]string{}}
	maps.Copy(private.Texts, m.privateTexts)

	public.eachText(func(t *SavedText) {
		if t.isPrivate() && !t.isMissing() {
			private.Texts[t.Placeholder] = [2]string{t.Text, t.Text2}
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

// Join undoes [Model.Split]. It ignores private texts that belong to another model.
func (m *Model) Join(private *PrivateTexts) {
	if private.Model != m.vectorsChecksum() {
		return
	}
	m.privateTexts = private.Texts
	m.eachText(func(t *SavedText) {
		if texts, found := private.Texts[t.Placeholder]; found {
			t.Text = texts[0]
			t.Text2 = texts[1]
		}
	})
	if m.PrivateKernel {
		m.Kernel.State = private.KernelState
	}
}

func (m *Model) vectorsChecksum() string { return checksum.Of(m.Vectors) }
