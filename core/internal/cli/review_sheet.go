package cli

// This file writes the sheet of review --out.

import (
	"context"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/internal/review"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/dataset"
)

func (c *reviewCommand) writeSheet(ctx context.Context) error {
	out, err := c.newRowOutput(c.output, c.model.Path, classify.PrivatePath(c.model.Path), c.file)
	if err != nil {
		return err
	}
	items, err := c.readTexts(ctx)
	if err != nil {
		return err
	}
	classifier, err := c.openClassifier(ctx, c.model, c.trusted)
	if err != nil {
		return err
	}
	defer classifier.Close()
	pool, err := classifier.NewPool(ctx, review.Inputs(items))
	if err != nil {
		return err
	}
	picked := pool.WorthLabelling(c.rows)
	if len(picked) == 0 {
		return badInput("%s has no row left to label: the model has the labels of all that it can read", c.file)
	}
	rows, err := c.findRows(elementsAt(items, picked))
	if err != nil {
		return err
	}

	var columns ownColumns
	err = c.writeAll(out, func(w *rowWriter) error {
		for _, i := range picked {
			if err := w.writeRow(columns.before(questionFields(pool.Guess(i)), rows[items[i]])); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	c.printNotes(columns.renameNotes)
	c.printErrf("Rows written: %d. Fill in the column label, from the top, for as many as you like. Then run:\n  %s",
		len(picked), c.refitCommandLine(c.output.path, c.input.textColumns))
	return nil
}

// findRows reads the file again, and returns the first row that has each of some texts. Only the texts were kept the
// first time, since a row's other columns may be large.
func (c *reviewCommand) findRows(items []contract.Item) (map[contract.Item]dataset.Row, error) {
	table, err := c.input.table(c.file, c.model.Info(), "")
	if err != nil {
		return nil, err
	}
	table.SameColumns = true
	source, err := openInput(c.file)
	if err != nil {
		return nil, err
	}
	defer func() { _ = source.Close() }()

	wanted := map[contract.Item]bool{}
	for _, item := range items {
		wanted[item] = true
	}
	rows := map[contract.Item]dataset.Row{}
	for row, err := range table.Rows(source) {
		if err != nil {
			return nil, inputError{err}
		}
		if item, _ := table.Item(row); wanted[item] {
			rows[item] = row
			delete(wanted, item)
		}
		if len(wanted) == 0 {
			return rows, nil
		}
	}
	return nil, badInput("%s changed while it was being read, or cannot be read twice", c.file)
}

func questionFields(guess classify.Guess) []field {
	return []field{
		{"label", nil},
		{"guess", guess.Labels[0]},
		{"rival", guess.Labels[1]},
		{"confidence", guess.Confidence},
	}
}
