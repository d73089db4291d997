package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/internal/dataset"
)

// maxExplain is the largest value of --explain.
const maxExplain = 100_000

// predictCommand is langkern predict.
type predictCommand struct {
	*app
	input   inputFlags
	output  outputFlags
	explain int
	trusted bool
}

func newPredictCommand(a *app) *cobra.Command {
	c := &predictCommand{app: a}
	cmd := &cobra.Command{
		Use:   "predict MODEL [FILE]",
		Short: "Classify a file, or standard input",
		Long: "Classify a file, or standard input. " +
			"Each row keeps its columns and its place, and gains a label and probabilities.\n" + modelUsage,
		Example: `  echo 'I was charged twice' | langkern predict results/tickets --explain 3
  langkern predict results/tickets tickets.xlsx --text message --out sorted.csv`,
		Args: cobra.RangeArgs(1, 2),
		RunE: c.run,
	}
	c.input.addTo(cmd)
	c.output.addTo(cmd, "table on a terminal, jsonl for JSON input, and otherwise csv")
	addTrustFlag(cmd, &c.trusted)
	cmd.Flags().StringVar(&c.input.layout, "layout", "",
		"the file is laid out as this known data set's are, such as ag_news")
	cmd.Flags().IntVar(&c.explain, "explain", 0,
		"add the `N` support sentences that weighed most, with their shares of the decision value")
	return cmd
}

func (c *predictCommand) run(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	model, err := c.readModel(args[0])
	if err != nil {
		return err
	}

	sourceName, source := "standard input", c.stdin
	if len(args) == 2 && args[1] != "-" {
		file, err := openInput(args[1])
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		sourceName, source = args[1], file
	}
	stream, err := c.newStream(model, sourceName, source)
	if err != nil {
		return err
	}

	return c.withClassifyOptions(ctx, c.trusted, func(options classify.Options) error {
		classifier, err := model.Open(ctx, options)
		if err != nil {
			return err
		}
		defer classifier.Close()

		err = stream.out.write(func(w io.Writer) error { return stream.classifyAll(ctx, classifier, w) })
		if err != nil {
			return err
		}
		c.printErr(stream.summary())
		return nil
	})
}

// newStream checks the flags against the model and the source. It comes before the slow work of loading an embedder.
func (c *predictCommand) newStream(model *classify.Model, name string, source io.Reader) (*predictStream, error) {
	info := model.Info()
	table, err := c.input.table(name, info, "")
	if err != nil {
		return nil, err
	}
	out, err := c.newRowOutput(c.output, model.Path, classify.PrivatePath(model.Path), name)
	if err != nil {
		return nil, err
	}
	if c.explain < 0 || c.explain > maxExplain {
		return nil, badInput("--explain must be from 0 to %d", maxExplain)
	}

	table.SameColumns = out.format == formatCSV
	// A person at a terminal types one text on each line, with no header.
	if table.Format == "" && isTerminal(source) && len(c.input.textColumns) == 0 && !info.Pair {
		table.Format = dataset.Lines
	}
	return &predictStream{
		source: source,
		table:  table,
		out:    out,
		layout: predictionLayout{info: info, explain: c.explain},
	}, nil
}
