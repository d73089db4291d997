package chain

// labeller says who gives a candidate its label.
type labeller interface {
	// label returns y′. If ok is false, the label is in doubt and the proposal is dropped.
	label(p *proposal) (label int, ok bool)
	// inherits reports whether y′ is always the label that the text was written for.
	inherits() bool
}

func newLabeller(o Options) labeller {
	switch o.Label {
	case LabelPredicted:
		return predictedLabel{}
	case LabelAgreed:
		return agreedLabel{}
	default:
		return inheritedLabel{}
	}
}

// predictedLabel takes the reference classifier's answer, as in the paper.
type predictedLabel struct{}

func (predictedLabel) inherits() bool { return false }

func (predictedLabel) label(p *proposal) (int, bool) {
	return p.referencePrediction.Label, true
}

// inheritedLabel takes the label that the text was written for. That is its parent's label or, for a fresh text,
// its prompt's.
type inheritedLabel struct{}

func (inheritedLabel) inherits() bool { return true }

func (inheritedLabel) label(p *proposal) (int, bool) {
	return p.draw.move.Label, true
}

// agreedLabel takes the label that the text was written for, but only if the reference classifier gives it too.
type agreedLabel struct{}

func (agreedLabel) inherits() bool { return true }

func (agreedLabel) label(p *proposal) (int, bool) {
	intended := p.draw.move.Label
	return intended, p.referencePrediction.Label == intended
}
