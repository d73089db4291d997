package cli

// This file lays out a prediction as text for a terminal.

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/internal/report"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/dataset"
)

// text returns a line for a terminal, with the label, its confidence or value, and the row's text. Any explanation
// follows on further lines.
func (l *predictionLayout) text(row dataset.Row, prediction *classify.Prediction) string {
	line := func(label, number, text string) string {
		return fmt.Sprintf("%-*s  %6s  %s\n", l.labelWidth(), label, number, text)
	}
	if prediction == nil {
		return line("-", "", "(no text)")
	}
	rowText := oneLine(row.Wanted...)
	if prediction.Unreadable {
		return line("-", "", "(unreadable) "+rowText)
	}

	var text string
	switch label := report.Printable(prediction.Label); {
	case prediction.Confidence == nil:
		text = line(label, fmt.Sprintf("%.3g", *prediction.Value), rowText)
	case l.isDoubtful(prediction):
		text = line("-", fmt.Sprintf("%.1f%%", 100**prediction.Confidence), "(perhaps "+label+") "+rowText)
	default:
		text = line(label, fmt.Sprintf("%.1f%%", 100**prediction.Confidence), rowText)
	}
	if prediction.Explanation != nil {
		text += l.explanationText(prediction.Label, prediction.Explanation)
	}
	return text
}

// explanationText returns a line for each term of the decision value, and one for their sum.
func (l *predictionLayout) explanationText(label string, explanation *classify.Explanation) string {
	// On screen, a positive share always speaks for the predicted label.
	sign, rival := 1.0, explanation.Against
	if l.info.Type == contract.Classification && explanation.Toward != label {
		sign, rival = -1, explanation.Toward
	}

	// Small shares get more decimals, so that the largest share shows a few digits.
	const minDecimals, maxDecimals = 3, 9
	decimals := minDecimals
	var largest float64
	for _, sentence := range explanation.Support {
		largest = max(largest, math.Abs(sentence.Share))
	}
	if largest > 0 {
		magnitude := int(math.Log10(largest))
		decimals = min(max(minDecimals, 2-magnitude), maxDecimals)
	}

	var text strings.Builder
	if len(explanation.Words) > 0 {
		fmt.Fprintf(&text, "  The words that did most: %s\n", oneLine(listWords(explanation.Words)))
	}
	addLine := func(share float64, description string) {
		fmt.Fprintf(&text, "  %+.*f  %s\n", decimals, sign*share, description)
	}
	width := l.labelWidth()
	for _, sentence := range explanation.Support {
		paddedLabel := fmt.Sprintf("%-*s", width, report.Printable(sentence.Label))
		addLine(sentence.Share, paddedLabel+"  "+oneLine(sentence.Text, sentence.Text2))
	}
	if explanation.Anchors != 0 {
		addLine(explanation.Anchors, "the labels' own names and descriptions")
	}
	addLine(explanation.Rest-explanation.Anchors, "the other sentences")
	addLine(explanation.Bias, "the same for every text")
	if rival == "" {
		addLine(explanation.Decision, "in all")
	} else {
		addLine(explanation.Decision, "in all, ahead of "+report.Printable(rival))
	}
	return text.String() + "\n"
}

// labelWidth returns the width of the column of labels, in characters.
func (l *predictionLayout) labelWidth() int {
	const maxWidth = 32
	width := 0
	for _, label := range l.info.Labels {
		width = max(width, utf8.RuneCountInString(label))
	}
	return min(width, maxWidth)
}
