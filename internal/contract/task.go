package contract

// Task says what the classifier is for.
type Task struct {
	Description string
	// Labels are the names of the classes.
	Labels []string
	// LabelDescriptions says what each label means, and LabelValues how data spells it, where that is not by its name.
	// Each is empty, or has a text for every label, which may itself be empty. Only proposers and judges get them.
	LabelDescriptions, LabelValues []string
	// Pair says that every item has two texts.
	Pair bool
	// Seed is the run's seed, for a component that draws something at random while it is fitted. A judge does
	// not get it, so that the repeats of a run share its answers.
	Seed  uint64
	Prior Prior
}

// LabelDescription returns the description of the label with that index, or "" if it has none.
func (t Task) LabelDescription(label int) string {
	if label >= len(t.LabelDescriptions) {
		return ""
	}
	return t.LabelDescriptions[label]
}
