package dataset

// This file reads the two formats that have a text on each line.

import (
	"errors"
	"strings"
)

// fastTextLabel begins each line in fastText's format.
const fastTextLabel = "__label__"

// readLines reads a text from each line. If that format was guessed, perhaps from the one line that had
// come down a pipe, it checks the guess once more lines have arrived.
func (t *Table) readLines(source *lineReader, guessed bool) error {
	t.Header = []string{"text"}
	wanted, err := t.findColumns(t.Header)
	if err != nil {
		return err
	}

	var firstLines []string
	checkGuess := func() error {
		if !guessed {
			return nil
		}
		if format, err := t.tableOrLines(firstLines); err != nil || format != Lines {
			return errTableOrLines
		}
		return nil
	}
	err = source.eachLine(func(line string) error {
		if source.lineNumber <= maxHeaderLine {
			firstLines = append(firstLines, line)
		}
		if source.lineNumber == maxHeaderLine+1 {
			if err := checkGuess(); err != nil {
				return err
			}
		}
		return t.emitTexts(atLine(source.lineNumber), []string{line}, wanted)
	})
	if err != nil {
		return err
	}
	if source.lineNumber <= maxHeaderLine {
		return checkGuess()
	}
	return nil
}

// readFastText reads lines such as "__label__billing I was charged twice".
func (t *Table) readFastText(source *lineReader) error {
	t.Header = []string{"label", "text"}
	wanted, err := t.findColumns(t.Header)
	if err != nil {
		return err
	}
	return source.eachLine(func(line string) error {
		place := atLine(source.lineNumber)
		label, text := "", line
		if rest, labelled := strings.CutPrefix(line, fastTextLabel); labelled {
			end := strings.IndexAny(rest+" ", " \t")
			label = rest[:end]
			text = strings.TrimSpace(rest[end:])
		}
		if strings.HasPrefix(text, fastTextLabel) {
			return errors.New(place + " has several labels, and a text may have only one")
		}
		return t.emitTexts(place, []string{label, text}, wanted)
	})
}
