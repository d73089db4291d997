package cli

// This file lays out a prediction as fields beside those of its row.

import (
	"fmt"
	"strings"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/dataset"
)

// predictionLayout knows which columns a model's predictions have. Wherever its methods take a prediction, nil stands
// for a row with no text.
type predictionLayout struct {
	info classify.Info
	// These are the values of the flags.
	explain, words int
	minConfidence  float64
	ownColumns
}

func (l *predictionLayout) check() error {
	switch {
	case l.explain < 0 || l.explain > maxExplain:
		return badInput("--explain must be from 0 to %d", maxExplain)
	case l.words < 0 || l.words > maxWords:
		return badInput("--words must be from 0 to %d", maxWords)
	case !(l.minConfidence >= 0 && l.minConfidence <= 1):
		return badInput("--min-confidence must be from 0 to 1, such as 0.7")
	case l.minConfidence > 0 && l.info.Calibration == nil:
		return badInput("--min-confidence is for classification, and this is a %s task", l.info.Type)
	}
	return nil
}

// isDoubtful reports whether a prediction's label is to be left out.
func (l *predictionLayout) isDoubtful(prediction *classify.Prediction) bool {
	return prediction != nil && prediction.Confidence != nil && *prediction.Confidence < l.minConfidence
}

// explainedSentences returns how many support sentences an explanation can list.
func (l *predictionLayout) explainedSentences() int { return min(l.explain, l.info.Support) }

// fields returns a row's own columns, and then those of its prediction.
func (l *predictionLayout) fields(format string, row dataset.Row, prediction *classify.Prediction) []field {
	return l.before(l.predictionFields(format, prediction), row)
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
	if l.isDoubtful(prediction) {
		fields[0].value = nil
	}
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
	if l.info.Calibration != nil {
		fields = append(fields, field{"confidence", prediction.Confidence})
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
	if l.info.Type == contract.Classification {
		fields = append(fields, field{"against", explanation.Against})
	}
	if l.words > 0 {
		fields = append(fields, field{"words", listWords(explanation.Words)})
	}
	return fields
}

func listWords(words []classify.Word) string {
	var list []string
	for _, word := range words {
		list = append(list, word.Word)
	}
	return strings.Join(list, ", ")
}
