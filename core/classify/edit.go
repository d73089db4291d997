package classify

// This file compares the sentences that a refit is given with the model's own. It sorts them into the examples of the
// kernel machine, and the corrections that go on top of it.

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/internal/head"
	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/internal/contract"
)

func (m *Model) editFor(sentences []Sentence) (machine.Edit, Changes, error) {
	sentences = m.resolvePlaceholders(sentences)
	e := newEditor(m.saved)
	latest := map[contract.Item]int{}
	for i, s := range sentences {
		if err := e.check(s); err != nil {
			return machine.Edit{}, Changes{}, fmt.Errorf("sentence %d: %w", i+1, err)
		}
		if s.FromList {
			e.editExample(s)
		}
		latest[matchKey(s.Text, s.Text2)] = i
	}

	// The earlier corrections come first, in their own order. So a list that was only sorted gives the same model.
	for _, text := range m.saved.Corrected() {
		key := matchKey(text.Text, text.Text2)
		if i, isKept := latest[key]; isKept {
			e.add(sentences[i])
			delete(latest, key)
		}
	}
	for _, i := range slices.Sorted(maps.Values(latest)) {
		e.add(sentences[i])
	}
	e.changes.Removed = len(byMatchKey(slices.Concat(m.saved.Support, m.saved.Corrected()))) - e.changes.Kept -
		e.changes.Relabelled

	edit, err := e.finish()
	return edit, e.changes, err
}

// resolvePlaceholders returns a copy of the sentences, with each of the model's placeholders replaced by its text.
func (m *Model) resolvePlaceholders(sentences []Sentence) []Sentence {
	private := map[string]machine.SavedText{}
	for _, text := range m.saved.Texts() {
		if text.Placeholder != "" {
			private[text.Placeholder] = text
		}
	}
	resolved := slices.Clone(sentences)
	for i, s := range sentences {
		if text, found := private[s.Text]; found {
			resolved[i].Text = text.Text
			resolved[i].Text2 = text.Text2
		}
	}
	return resolved
}

// editor builds an edit, one sentence at a time.
type editor struct {
	model *machine.Model
	// examples has the machine's texts, with the list's changes. earlier has the model's corrections.
	examples, earlier map[contract.Item]machine.SavedText
	// labels has the machine's, and then the new ones that have come up so far.
	labels         []string
	hasPrivate     bool
	newPlaceholder func() string

	// mentioned has the texts that the sentences have had so far.
	mentioned   map[contract.Item]bool
	corrections []machine.SavedText
	changes     Changes
	// shown has the label that [Model.Support] gives each text.
	shown map[contract.Item]string
}

func newEditor(m *machine.Model) *editor {
	e := &editor{
		model:          m,
		examples:       byMatchKey(m.Support),
		earlier:        byMatchKey(m.Corrected()),
		labels:         slices.Clone(m.Labels),
		hasPrivate:     m.HasPrivate(),
		newPlaceholder: m.UnusedPlaceholders(),
		mentioned:      map[contract.Item]bool{},
		shown:          map[contract.Item]string{},
	}
	labels := m.AllLabels()
	for key, text := range byMatchKey(slices.Concat(m.Support, m.Corrected())) {
		e.shown[key] = labels[*text.Label]
	}
	return e
}

func (e *editor) check(s Sentence) error {
	input := Input{Text: s.Text, Text2: s.Text2}
	if err := input.Check(e.model.Pair); err != nil {
		return err
	}
	_, isKnown := e.shown[matchKey(s.Text, s.Text2)]
	takesNewLabels := e.model.Type == contract.Classification && strings.TrimSpace(s.Label) != ""
	switch {
	case !isKnown && machine.IsPlaceholder(s.Text):
		return fmt.Errorf("%w: %s is not a row of this model", ErrInput, s.Text)
	case !takesNewLabels && !slices.Contains(e.model.Labels, s.Label):
		return fmt.Errorf("%w: it needs one of the model's labels", ErrInput)
	case !(s.Weight >= 0) || math.IsInf(s.Weight, 0):
		return fmt.Errorf("%w: it needs a weight that is not negative", ErrInput)
	}
	return nil
}

// editExample applies a listed sentence to the machine's example with the same text, if there is one. An example that
// the list does not show, because the user has labelled the same text, stays as it is.
func (e *editor) editExample(s Sentence) {
	key := matchKey(s.Text, s.Text2)
	example, isExample := e.examples[key]
	correction, isCorrected := e.earlier[key]
	label := slices.Index(e.model.Labels, s.Label)
	if !isExample || (isCorrected && !correction.Edited) || label < 0 {
		return
	}
	example = withLabel(example, label)
	example.Weight = cmp.Or(s.Weight, example.Weight)
	e.examples[key] = example
}

func withLabel(text machine.SavedText, label int) machine.SavedText {
	if text.Label != nil && *text.Label != label {
		text.Value = nil
		text.Anchor = false
	}
	text.Label = &label
	return text
}

// add takes the last sentence that has some text, and makes it a correction unless it is the machine's own.
func (e *editor) add(s Sentence) {
	key := matchKey(s.Text, s.Text2)
	e.mentioned[key] = true
	shown, isKnown := e.shown[key]
	switch {
	case !isKnown:
		e.changes.Added++
	case shown != s.Label:
		e.changes.Relabelled++
	default:
		e.changes.Kept++
	}

	text, wasCorrected := e.earlier[key]
	example, isExample := e.examples[key]
	if !wasCorrected {
		if s.FromList && shown == s.Label {
			return
		}
		text = e.newText(s, example, isExample)
	}
	if !slices.Contains(e.labels, s.Label) {
		e.labels = append(e.labels, s.Label)
	}
	text = withLabel(text, slices.Index(e.labels, s.Label))

	// The machine learns an edited sentence's label itself, so that sentence keeps the weight that it has there.
	text.Edited = s.FromList && isExample && (text.Edited || !wasCorrected) && *text.Label < e.model.Classes
	text.Weight = cmp.Or(s.Weight, text.Weight, OwnWeight)
	if text.Edited {
		text.Weight = example.Weight
	}
	e.corrections = append(e.corrections, text)
}

// newText returns the text of a new correction. In a model that has private rows, any new text is private too.
func (e *editor) newText(s Sentence, example machine.SavedText, isExample bool) machine.SavedText {
	if isExample {
		return machine.SavedText{Text: example.Text, Text2: example.Text2, Placeholder: example.Placeholder}
	}
	text := machine.SavedText{Text: strings.TrimSpace(s.Text), Text2: strings.TrimSpace(s.Text2)}
	if e.hasPrivate {
		text.Placeholder = e.newPlaceholder()
	}
	return text
}

func (e *editor) finish() (machine.Edit, error) {
	edit := machine.Edit{Corrections: e.corrections, NewLabels: e.labels[e.model.Classes:]}
	for _, text := range e.model.Support {
		if key := matchKey(text.Text, text.Text2); e.mentioned[key] {
			edit.Examples = append(edit.Examples, e.edited(text))
		}
	}

	// Only a classification takes a layer. And so many labels as a layer cannot hold are enough for the machine itself.
	if e.model.Type != contract.Classification || len(e.corrections) > head.MaxLabelled {
		if len(edit.NewLabels) > 0 {
			return edit, fmt.Errorf("%w: a model with a new label can have at most %d labelled texts",
				ErrInput, head.MaxLabelled)
		}
		edit = machine.Edit{Examples: withExamples(edit.Examples, e.corrections)}
	}
	for label, name := range e.model.Labels {
		if !ensureExample(&edit, label) {
			return edit, fmt.Errorf("%w: no sentence is left for the label %s", ErrInput, name)
		}
	}
	if reflect.DeepEqual(edit.Examples, e.model.Support) {
		edit.Examples = nil
	}
	return edit, nil
}

// edited returns one of the machine's texts with the list's changes. Two of those may differ only in white space.
func (e *editor) edited(text machine.SavedText) machine.SavedText {
	if changed := e.examples[matchKey(text.Text, text.Text2)]; changed.Item() == text.Item() {
		return changed
	}
	return text
}

// ensureExample reports whether a label has an example. If it has only corrections, the machine learns from those.
func ensureExample(edit *machine.Edit, label int) bool {
	hasLabel := func(t machine.SavedText) bool { return *t.Label == label }
	if slices.ContainsFunc(edit.Examples, hasLabel) {
		return true
	}
	var moved []machine.SavedText
	for i, text := range edit.Corrections {
		if hasLabel(text) {
			moved = append(moved, text)
			edit.Corrections[i].Edited = true
		}
	}
	edit.Examples = append(edit.Examples, asExamples(moved)...)
	return len(moved) > 0
}

// withExamples returns the examples with some corrections as further examples, which replace any with the same text.
func withExamples(examples, corrections []machine.SavedText) []machine.SavedText {
	replaced := byMatchKey(corrections)
	examples = slices.DeleteFunc(examples, func(t machine.SavedText) bool {
		_, found := replaced[matchKey(t.Text, t.Text2)]
		return found
	})
	return append(examples, asExamples(corrections)...)
}

func asExamples(corrections []machine.SavedText) []machine.SavedText {
	examples := slices.Clone(corrections)
	for i := range examples {
		examples[i].Edited = false
		examples[i].Weight = cmp.Or(examples[i].Weight, OwnWeight)
	}
	return examples
}

// byMatchKey keeps the last of the texts that have one key.
func byMatchKey(texts []machine.SavedText) map[contract.Item]machine.SavedText {
	byKey := make(map[contract.Item]machine.SavedText, len(texts))
	for _, text := range texts {
		byKey[matchKey(text.Text, text.Text2)] = text
	}
	return byKey
}

// matchKey is equal for two sentences that differ only in white space, which a spreadsheet may have changed.
func matchKey(text, text2 string) contract.Item {
	return contract.Item{Text: collapseSpace(text), Text2: collapseSpace(text2)}
}

func collapseSpace(text string) string {
	return strings.Join(strings.Fields(replaceZeroBytes(text)), " ")
}
