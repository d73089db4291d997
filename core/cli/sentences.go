package cli

// This file reads the labelled sentences that refit is given.

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/dataset"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/sheet"
)

// supportWeight is the column of weights in a file that langkern support wrote.
const supportWeight = "weight"

// sentenceFile says how a file of labelled sentences is read.
type sentenceFile struct {
	in    inputFlags
	label string
	// weight names the column of weights, if there is one. A user's own column called weight may be a parcel's.
	weight string
	// partly says that rows may lack a text or a label, and are then left out.
	partly bool
}

func (a *app) readSentences(name string, info classify.Info, how sentenceFile) (out []classify.Sentence, _ error) {
	table, err := how.in.table(name, info, how.label)
	if err != nil {
		return nil, err
	}
	labels, err := dataset.NewLabels(info.Labels, make([]string, len(info.Labels)))
	if err != nil {
		return nil, err
	}
	file, err := openInput(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	var leftOut places
	unusedWeights := false
	for row, err := range table.Rows(file) {
		if err != nil {
			return nil, tableError(err, "--text or --label, for a file under --add")
		}
		s, err := how.sentence(table, row, labels, info)
		if errors.Is(err, errIncomplete) && how.partly {
			leftOut.add(row.Place)
			continue
		}
		if len(out) == maxSentences {
			err = fmt.Errorf("a file may have at most %d sentences", maxSentences)
		}
		if err != nil {
			return nil, badInput("%s: %s: %v", name, row.Place, err)
		}
		out = append(out, s)
		unusedWeights = unusedWeights || (how.weight == "" && row.Get(supportWeight) != "")
	}
	notes := table.Notes()
	if count := leftOut.count + table.Blank; count > 0 {
		notes = append(notes, fmt.Sprintf("%s: rows with no text or no label, left out: %d", name, count))
	}
	if unusedWeights {
		notes = append(notes,
			"the column weight of "+name+" is not used; if it weighs the sentences, add --weight weight")
	}
	a.note(notes)
	if len(out) == 0 {
		return nil, badInput("%s has no rows with a text and a label", name)
	}
	weighted := slices.ContainsFunc(out, func(s classify.Sentence) bool { return s.Weight > 0 })
	if how.partly && how.weight != "" && !weighted {
		return nil, badInput("%s has no weights in a column %q", name, how.weight)
	}
	return out, nil
}

var errIncomplete = errors.New("the text or the label is empty; to strike a sentence out, delete its row")

func (how sentenceFile) sentence(
	table *dataset.Table, row dataset.Row, labels *dataset.Labels, info classify.Info,
) (classify.Sentence, error) {
	for i, text := range row.Wanted {
		row.Wanted[i] = sheet.Unguard(text)
	}
	item, whole := table.Item(row)
	label, _, labelled, err := table.Label(row, labels)
	switch {
	case !whole || !labelled:
		return classify.Sentence{}, errIncomplete
	case err != nil || label == plugin.Outside:
		spelling := row.Wanted[len(row.Wanted)-1]
		return classify.Sentence{}, fmt.Errorf("unknown label %.60q; the model has %.400s", spelling,
			strings.Join(info.Labels, ", "))
	}
	s := classify.Sentence{Text: item.Text, Text2: item.Text2, Label: info.Labels[label], FromList: !how.partly}
	if how.weight != "" {
		s.Weight, err = parseWeight(row.Get(how.weight))
	}
	return s, err
}

// parseWeight returns 0 for an empty cell.
func parseWeight(text string) (float64, error) {
	if text == "" {
		return 0, nil
	}
	weight, err := strconv.ParseFloat(text, 64)
	if err != nil || !(weight > 0 && weight <= maxWeight) {
		return 0, fmt.Errorf("the weight %.60q is not a number above 0, such as 2.5, and at most %.0f", text, maxWeight)
	}
	return weight, nil
}
