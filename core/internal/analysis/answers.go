package analysis

// This file reads what a run or a variant answered on each evaluation row, so that its mistakes can be listed.

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/langkern/langkern/core/internal/store"
)

// Answer is what one or more runs made of an evaluation row.
type Answer struct {
	// Row counts from 1.
	Row         int
	Text, Text2 string
	Gold, Label string
	// Probability is that of Label. It is nil outside classification.
	Probability *float64
}

// FindRuns returns the finished runs that a name stands for. That is a run's ID, or a variant's title, or enough of
// the title's parts to tell it from the others. If the summary has a single variant, the name may be empty.
func FindRuns(s *store.Summary, name string) ([]store.Run, error) {
	if i := slices.IndexFunc(s.Runs, func(r store.Run) bool { return r.ID == name && r.Status == store.Done }); i >= 0 {
		return s.Runs[i : i+1], nil
	}
	var titles, matches []string
	for _, v := range s.Variants {
		titles = append(titles, v.Title())
		if hasAllParts(v.Title(), name) {
			matches = append(matches, v.Title())
		}
	}
	switch {
	case slices.Contains(titles, name):
		matches = []string{name}
	case len(matches) == 0:
		return nil, fmt.Errorf("it has no variant or finished run %q; its variants are:%s", name, onOwnLines(titles))
	case len(matches) > 1:
		return nil, fmt.Errorf("choose one of these %d variants:%s", len(matches), onOwnLines(matches))
	}

	runs := s.Finished()[slices.Index(titles, matches[0])]
	if len(runs) == 0 {
		return nil, fmt.Errorf("%s has no finished run", matches[0])
	}
	return runs, nil
}

// partSeparator splits "sst2: chain.accept=mh, kernel=rbf" into its task and its two values.
var partSeparator = regexp.MustCompile(`\s*(,|:\s)\s*`)

func hasAllParts(title, name string) bool {
	parts := partSeparator.Split(title, -1)
	isMissing := func(part string) bool { return part != "" && !slices.Contains(parts, part) }
	return !slices.ContainsFunc(partSeparator.Split(name, -1), isMissing)
}

func onOwnLines(titles []string) string {
	const maxListed = 20
	return "\n  " + strings.Join(cutShort(titles, maxListed), "\n  ")
}

// ReadAnswers returns the answers of one variant's repeats. Where they differ, it takes the commonest.
func ReadAnswers(f store.Folder, runs []store.Run) ([]Answer, error) {
	if !hasScores(runs) {
		return nil, fmt.Errorf("the run %s has no task.eval, so it predicted nothing", runs[0].ID)
	}
	var repeats []store.Table[store.PredictionRow]
	for _, r := range runs {
		table, err := store.ReadTable[store.PredictionRow](f.In(r.Dir), store.PredictionsFile)
		if err != nil {
			return nil, err
		}
		if len(table.Rows) != runs[0].NEval {
			return nil, fmt.Errorf("%s does not fit its run", f.In(r.Dir).Path(store.PredictionsFile))
		}
		repeats = append(repeats, table)
	}
	return AnswersOf(repeats...), nil
}

// AnswersOf is like [ReadAnswers], for predictions that have been read.
func AnswersOf(repeats ...store.Table[store.PredictionRow]) []Answer {
	var answers []Answer
	for i, row := range repeats[0].Rows {
		answer := Answer{Row: i + 1, Text: row.Text, Text2: store.OrEmpty(row.Text2), Gold: row.Gold}
		answer.Label = commonestLabel(repeats, i)
		answer.Probability = meanProbability(repeats, i, answer.Label)
		answers = append(answers, answer)
	}
	return answers
}

// commonestLabel gives a tie to the earlier repeat.
func commonestLabel(repeats []store.Table[store.PredictionRow], row int) string {
	votes := make([]float64, len(repeats))
	for k, own := range repeats {
		for _, other := range repeats {
			if other.Rows[row].Label == own.Rows[row].Label {
				votes[k]++
			}
		}
	}
	return repeats[floats.MaxIdx(votes)].Rows[row].Label
}

func meanProbability(repeats []store.Table[store.PredictionRow], row int, label string) *float64 {
	var mean float64
	for _, table := range repeats {
		probabilities := table.Rows[row].Probabilities
		i := slices.Index(table.Labels, label)
		if i < 0 || i >= len(probabilities) {
			return nil
		}
		mean += probabilities[i] / float64(len(repeats))
	}
	return &mean
}

// SameRows reports whether two lists answer the same texts, with the same true labels.
func SameRows(a, b []Answer) bool {
	return slices.EqualFunc(a, b, func(x, y Answer) bool {
		return x.Text == y.Text && x.Text2 == y.Text2 && x.Gold == y.Gold
	})
}
