package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/dataset"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/runner"
)

const (
	maxExplain = 100_000
	// maxExplainColumns keeps a CSV within a spreadsheet's width.
	maxExplainColumns = 4000
	modelUsage        = "MODEL is a result folder, one run's folder, a folder from refit, or a model.json."
)

// readModel reads a model for a command whose output stays with the user, and so may show their own rows.
func (a *app) readModel(path string) (*classify.Model, error) {
	a.note(result.LaterFailure(result.Folder{Dir: path}))
	model, err := classify.Read(path)
	if err == nil {
		model.ShowPrivate = true
	}
	return model, err
}

// withOptions gives work the means to open a model, and shows any download. If the model turns out to
// need trust and the user gives it, work is called again.
func (a *app) withOptions(ctx context.Context, trusted bool, work func(classify.Options) error) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	display := newDisplay(a.stderr, a.getenv)
	defer display.close()
	options := classify.Options{
		Executable: executable, Trust: trusted, Getenv: a.getenv,
		Progress: (&runner.Runner{Progress: display.update}).Downloading,
	}
	err = work(options)
	if !errors.Is(err, classify.ErrUntrusted) {
		return err
	}
	if err := a.confirm(ctx, err); err != nil {
		return err
	}
	options.Trust = true
	return work(options)
}

func (a *app) predictCommand() *cobra.Command {
	var in inputFlags
	var out outputFlags
	var explain int
	var trust bool
	cmd := &cobra.Command{
		Use:   "predict MODEL [FILE]",
		Short: "Classify a file, or standard input",
		Long:  "Classify a file, or standard input. Each row keeps its columns and its place, and gains a label and probabilities.\n" + modelUsage,
		Example: "  echo 'I was charged twice' | langkern predict results/tickets --explain 3\n" +
			"  langkern predict results/tickets tickets.xlsx --text message --out sorted.csv",
		Args: cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			model, err := a.readModel(args[0])
			if err != nil {
				return err
			}
			name, source := "standard input", a.stdin
			if len(args) == 2 && args[1] != "-" {
				file, err := openInput(args[1])
				if err != nil {
					return err
				}
				defer func() { _ = file.Close() }()
				name, source = args[1], file
			}
			p := &prediction{info: model.Info(), explain: explain}
			if p.table, err = in.table(name, p.info, ""); err != nil {
				return err
			}
			if err := out.check(a, model.Path, classify.PrivatePath(model.Path), name); err != nil {
				return err
			}
			p.table.SameColumns = out.format == formatCSV
			if p.table.Format == "" && isTerminal(source) && len(in.text) == 0 && !p.info.Pair {
				p.table.Format = dataset.Lines // a person is typing
			}
			if explain < 0 || explain > maxExplain {
				return badInput("--explain must be from 0 to %d", maxExplain)
			}
			return a.withOptions(cmd.Context(), trust, func(o classify.Options) error {
				c, err := model.Open(cmd.Context(), o)
				if err != nil {
					return err
				}
				defer c.Close()
				err = out.write(a.stdout, func(w io.Writer) error { return p.stream(cmd.Context(), c, source, out, w) })
				if err == nil {
					a.complain(p.summary())
				}
				return err
			})
		},
	}
	in.register(cmd)
	out.register(cmd, "table on a terminal, jsonl for JSON input, and otherwise csv")
	trustFlag(cmd, &trust)
	cmd.Flags().StringVar(&in.layout, "layout", "", "the file is laid out as this known data set's are, such as ag_news")
	cmd.Flags().IntVar(&explain, "explain", 0, "add the `N` support sentences that weighed most, with their shares of the decision value")
	return cmd
}

// prediction is a predict command in progress.
type prediction struct {
	info    classify.Info
	table   *dataset.Table
	explain int

	// guarded counts the cells that got an apostrophe.
	rows, guarded         int
	cut, bare, unreadable places
	renamed               []string
}

// places counts rows, and remembers the first.
type places struct {
	count int
	first string
}

func (p *places) add(place string) {
	if p.count++; p.count == 1 {
		p.first = place
	}
}

func (p *prediction) stream(ctx context.Context, c *classify.Classifier, source io.Reader, flags outputFlags, w io.Writer) error {
	type entry struct {
		dataset.Row
		item plugin.Item
		// fromJSON is taken from the table while nothing else is reading it.
		fromJSON bool
	}
	read := func(send func(entry) bool) error {
		for row, err := range p.table.Rows(source) {
			if err != nil {
				return tableError(err, "--text")
			}
			item, _ := p.table.Item(row) // a row with no text keeps its place, and gets no label
			if !send(entry{row, item, p.table.Format == dataset.JSON || p.table.Format == dataset.JSONLines}) {
				break
			}
		}
		return nil
	}
	var out *rowWriter
	err := inBatches(ctx, read, func(batch []entry) error {
		if out == nil {
			out = flags.writer(w, batch[0].fromJSON)
		}
		if out.format == formatCSV && min(p.explain, p.info.Support) > maxExplainColumns {
			return badInput("csv has room to explain by %d sentences; use --format jsonl", maxExplainColumns)
		}
		var inputs []classify.Input
		for _, e := range batch {
			if e.item.Text != "" {
				inputs = append(inputs, classify.Input{Text: e.item.Text, Text2: e.item.Text2, Explain: p.explain})
			}
		}
		answers, err := c.Predict(ctx, inputs)
		if err != nil {
			return fmt.Errorf("%s: %s to %s: %w", p.table.Name, batch[0].Place, batch[len(batch)-1].Place, err)
		}
		for _, e := range batch {
			var answer *classify.Prediction
			if e.item.Text != "" {
				answer = &answers[0]
				answers = answers[1:]
			}
			p.count(e.Place, answer)
			if err := p.write(out, e.Row, answer); err != nil {
				return err
			}
		}
		p.guarded = out.guarded
		return out.flush()
	})
	if err == nil && out == nil && len(p.table.Header) > 0 {
		out = flags.writer(w, false)
		if err = out.heading(p.fields(out.format, dataset.Row{Names: p.table.Header, Cells: make([]dataset.Cell, len(p.table.Header))}, nil)); err == nil {
			err = out.flush()
		}
	}
	return err
}

// count notes a row. Its answer is nil if it has no text.
func (p *prediction) count(place string, answer *classify.Prediction) {
	p.rows++
	switch {
	case answer == nil:
		p.bare.add(place)
	case answer.Unreadable:
		p.unreadable.add(place)
	case answer.Truncated:
		p.cut.add(place)
	}
}

func (p *prediction) summary() string {
	text := fmt.Sprintf("Rows classified: %d.", p.rows-p.bare.count-p.unreadable.count)
	if p.unreadable.count > 0 {
		text += fmt.Sprintf("\nRows that the embedder could mostly not read: %d, the first at %s. "+
			"They have no label; %s.",
			p.unreadable.count, p.unreadable.first, classify.UnreadableAdvice)
	}
	if p.bare.count > 0 {
		text += fmt.Sprintf("\nRows with no text, and so no label: %d, the first at %s.", p.bare.count, p.bare.first)
	}
	if p.cut.count > 0 {
		text += fmt.Sprintf("\nTexts longer than the embedder reads, and cut: %d, the first at %s.", p.cut.count, p.cut.first)
	}
	if p.table.Blank > 0 {
		text += fmt.Sprintf("\nBlank rows left out: %d.", p.table.Blank)
	}
	text += guardedCells(p.guarded)
	for _, note := range slices.Concat(p.renamed, p.table.Notes()) {
		text += "\nNote: " + note + "."
	}
	return text
}
