package cli

// This file lays out a prediction beside its row: as fields for CSV and JSON, or as text for a terminal.

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/internal/report"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/dataset"
)

// predictionLayout knows which columns a model's predictions have. Wherever its methods take a prediction, nil stands
// for a row with no text.
type predictionLayout struct {
	info classify.Info
	// explain is the value of --explain.
	explain int
	// renameNotes tell the user of each input column that got another name.
	renameNotes []string
}

// explainedSentences returns how many support sentences an explanation can list.
func (l *predictionLayout) explainedSentences() int { return min(l.explain, l.info.Support) }

// fields returns a row's own columns, and then those of its prediction.
func (l *predictionLayout) fields(format string, row dataset.Row, prediction *classify.Prediction) []field {
	added := l.predictionFields(format, prediction)
	var own []field
	for i, name := range row.Names {
		if hasField(added, name) {
			name = l.renameColumn(name, row.Names)
		}
		own = append(own, field{name, row.Cells[i]})
	}
	return append(own, added...)
}

// hasField reports whether a column's name matches a field's, apart from case and surrounding space.
func hasField(fields []field, column string) bool {
	column = strings.TrimSpace(column)
	return slices.ContainsFunc(fields, func(f field) bool { return strings.EqualFold(f.name, column) })
}

// renameColumn returns a free name for an input column whose own name the prediction needs. So label becomes
// input_label or, if that is taken too, input_input_label.
func (l *predictionLayout) renameColumn(column string, taken []string) string {
	name := "input_" + strings.TrimSpace(column)
	for slices.Contains(taken, name) {
		name = "input_" + name
	}
	note := fmt.Sprintf("the column %s is kept as %s", column, name)
	if !slices.Contains(l.renameNotes, note) {
		l.renameNotes = append(l.renameNotes, note)
	}
	return name
}

// predictionFields returns the same names for every row. Their values are nil for a row that got no label.
func (l *predictionLayout) predictionFields(format string, prediction *classify.Prediction) []field {
	if prediction != nil && !prediction.Unreadable {
		return l.fieldsOf(format, prediction)
	}
	fields := l.fieldsOf(format, &classify.Prediction{})
	for i := range fields {
		fields[i].value = nil
	}
	return fields
}

// fieldsOf nests the probabilities and the explanation in JSON. In CSV, each of their values has a column.
func (l *predictionLayout) fieldsOf(format string, prediction *classify.Prediction) []field {
	nested := format == formatJSONL
	fields := []field{{"label", prediction.Label}}
	switch {
	case l.info.Type != contract.Classification:
		fields = append(fields, field{"value", prediction.Value})
	case nested:
		fields = append(fields, field{"probabilities", prediction.Probabilities})
	default:
		for _, label := range l.info.Labels {
			fields = append(fields, field{"p_" + label, prediction.Probabilities[label]})
		}
	}
	if l.info.Variance {
		fields = append(fields, field{"variance", prediction.Variance})
	}

	if l.explain == 0 {
		return fields
	}
	if nested {
		return append(fields, field{"explanation", prediction.Explanation})
	}
	return append(fields, l.explanationColumns(prediction.Explanation)...)
}

// explanationColumns flattens an explanation for CSV. The first sentence has the columns why1_share, why1_label and
// why1_text, and so on. They are empty beyond the sentences that the explanation has.
func (l *predictionLayout) explanationColumns(explanation *classify.Explanation) []field {
	if explanation == nil {
		explanation = &classify.Explanation{}
	}
	fields := []field{
		{"decision", explanation.Decision},
		{"toward", explanation.Toward},
		{"bias", explanation.Bias},
		{"rest", explanation.Rest},
	}

	for i := range l.explainedSentences() {
		var share, label, text, text2 any
		if i < len(explanation.Support) {
			sentence := explanation.Support[i]
			share = sentence.Share
			label = sentence.Label
			text = sentence.Text
			text2 = sentence.Text2
		}
		prefix := fmt.Sprintf("why%d_", i+1)
		fields = append(fields,
			field{prefix + "share", share},
			field{prefix + "label", label},
			field{prefix + "text", text})
		if l.info.Pair {
			fields = append(fields, field{prefix + "text2", text2})
		}
	}
	return fields
}

// text returns a line for a terminal, with the label, its probability or value, and the row's text. Any explanation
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

	number := fmt.Sprintf("%.1f%%", 100*prediction.Probabilities[prediction.Label])
	if prediction.Value != nil {
		number = fmt.Sprintf("%.3g", *prediction.Value)
	}
	text := line(report.Printable(prediction.Label), number, rowText)
	if prediction.Explanation != nil {
		text += l.explanationText(prediction.Label, prediction.Explanation)
	}
	return text
}

// explanationText returns a line for each term of the decision value, and one for their sum.
func (l *predictionLayout) explanationText(label string, explanation *classify.Explanation) string {
	// On screen, a positive share always speaks for the predicted label.
	sign := 1.0
	if l.info.Type == contract.Classification && explanation.Toward != label {
		sign = -1
	}

	// Small shares get more decimals, so that the largest share shows a few digits.
	const minDecimals, maxDecimals = 3, 9
	decimals := minDecimals
	if len(explanation.Support) > 0 {
		magnitude := int(math.Log10(math.Abs(explanation.Support[0].Share)))
		decimals = min(max(minDecimals, 2-magnitude), maxDecimals)
	}

	var text strings.Builder
	addLine := func(share float64, description string) {
		fmt.Fprintf(&text, "  %+.*f  %s\n", decimals, sign*share, description)
	}
	width := l.labelWidth()
	for _, sentence := range explanation.Support {
		paddedLabel := fmt.Sprintf("%-*s", width, report.Printable(sentence.Label))
		addLine(sentence.Share, paddedLabel+"  "+oneLine(sentence.Text, sentence.Text2))
	}
	addLine(explanation.Rest, "the other sentences")
	addLine(explanation.Bias, "the bias")
	addLine(explanation.Decision, "in all")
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
