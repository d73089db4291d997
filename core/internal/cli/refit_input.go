package cli

// This file reads the labelled sentences that refit is given.

import (
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/internal/sheet"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/dataset"
)

const (
	// maxSentences bounds the rows of one file.
	maxSentences = 100_000
	// maxWeight bounds a sentence's weight.
	maxWeight = 1e6
)

var errIncomplete = errors.New("the text or the label is empty; to strike a sentence out, delete its row")

// sentenceFile says how a file of labelled sentences is read.
type sentenceFile struct {
	name        string
	input       inputFlags
	labels      *labelReader
	labelColumn string
	// weightColumn is empty if the file has no weights. A column that is merely called weight is not used, since in a
	// user's own file it may mean something else, such as kilograms.
	weightColumn string
	// added says that the file is under --add, where a row with no text or no label is skipped. In a corrected list of
	// the model's own sentences, such a row is an error.
	added bool
}

// readSentences returns at least one sentence, and tells the user of rows and columns that it did not use.
func (a *app) readSentences(file sentenceFile, info classify.Info) ([]classify.Sentence, error) {
	parser, err := newSentenceParser(file, info)
	if err != nil {
		return nil, err
	}
	source, err := openInput(file.name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = source.Close() }()

	sentences, err := parser.parseAll(source)
	if err != nil {
		return nil, err
	}
	a.printNotes(parser.notes())
	if len(sentences) == 0 {
		return nil, badInput("%s has no rows with a text and a label", file.name)
	}
	return sentences, nil
}

// sentenceParser turns the rows of one file into sentences.
type sentenceParser struct {
	sentenceFile
	table *dataset.Table

	skippedRows   int
	unusedWeights bool
}

func newSentenceParser(file sentenceFile, info classify.Info) (*sentenceParser, error) {
	table, err := file.input.table(file.name, info, file.labelColumn)
	if err != nil {
		return nil, err
	}
	return &sentenceParser{sentenceFile: file, table: table}, nil
}

func (p *sentenceParser) parseAll(source io.Reader) ([]classify.Sentence, error) {
	var sentences []classify.Sentence
	for row, err := range p.table.Rows(source) {
		if err != nil {
			return nil, explainTableError(err, "--text or --label, for a file under --add")
		}
		sentence, err := p.parseRow(row)
		if errors.Is(err, errIncomplete) && p.added {
			p.skippedRows++
			continue
		}
		if len(sentences) == maxSentences {
			return nil, badInput("%s: %s: a file may have at most %d sentences", p.name, row.Place, maxSentences)
		}
		if err != nil {
			return nil, badInput("%s: %s: %v", p.name, row.Place, err)
		}

		sentences = append(sentences, sentence)
		if p.weightColumn == "" && row.Get(supportWeightColumn) != "" {
			p.unusedWeights = true
		}
	}
	return sentences, nil
}

func (p *sentenceParser) parseRow(row dataset.Row) (classify.Sentence, error) {
	sheet.UnguardAll(row.Wanted)
	item, hasText := p.table.Item(row)
	if !hasText {
		return classify.Sentence{}, errIncomplete
	}
	label, _, hasLabel, err := p.labels.read(p.table, row)
	switch {
	case err != nil:
		return classify.Sentence{}, err
	case !hasLabel:
		return classify.Sentence{}, errIncomplete
	case label == contract.Outside:
		return classify.Sentence{}, p.labels.checkNew(row.Wanted[len(row.Wanted)-1])
	}

	sentence := classify.Sentence{Text: item.Text, Text2: item.Text2, Label: p.labels.names[label], FromList: !p.added}
	if p.weightColumn != "" {
		sentence.Weight, err = parseWeight(row.Get(p.weightColumn))
	}
	return sentence, err
}

// parseWeight returns 0 for an empty cell, which leaves the weight to the refit.
func parseWeight(text string) (float64, error) {
	if text == "" {
		return 0, nil
	}
	weight, err := strconv.ParseFloat(text, 64)
	inRange := weight > 0 && weight <= maxWeight
	if err != nil || !inRange {
		return 0, fmt.Errorf("the weight %.60q is not a number above 0, such as 2.5, and at most %.0f", text, maxWeight)
	}
	return weight, nil
}

// notes says what was assumed about the file, and what was left out of it.
func (p *sentenceParser) notes() []string {
	notes := p.table.Notes()
	if leftOut := p.skippedRows + p.table.Blank; leftOut > 0 {
		notes = append(notes, fmt.Sprintf("%s: rows with no text or no label, left out: %d", p.name, leftOut))
	}
	if p.unusedWeights {
		notes = append(notes,
			"the column weight of "+p.name+" is not used; if it weighs the sentences, add --weight weight")
	}
	return notes
}
