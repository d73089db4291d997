package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/internal/dataset"
)

const (
	// maxExplain and maxWords are the largest values of --explain and --words.
	maxExplain = 100_000
	maxWords   = 100
)

// predictCommand is langkern predict.
type predictCommand struct {
	*app
	input   inputFlags
	output  outputFlags
	layout  predictionLayout
	trusted bool
}

func newPredictCommand(a *app) *cobra.Command {
	c := &predictCommand{app: a}
	cmd := &cobra.Command{
		Use:   "predict MODEL [FILE]",
		Short: "Classify a file, or standard input",
		Long: "Classify a file, or standard input. " +
			"Each row keeps its columns and its place, and gains a label and a confidence.\n" + modelUsage,
		Example: `  echo 'I was charged twice' | langkern predict results/tickets --explain 3
  langkern predict results/tickets tickets.xlsx --text message --min-confidence 0.7 --out sorted.xlsx`,
		Args: cobra.RangeArgs(1, 2),
		RunE: c.run,
	}
	c.input.addTo(cmd)
	c.output.addTo(cmd, "table on a terminal, jsonl for JSON input, and otherwise csv")
	addTrustFlag(cmd, &c.trusted)
	cmd.Flags().StringVar(&c.input.layout, "layout", "",
		"the file is laid out as this known data set's are, such as ag_news")
	cmd.Flags().IntVar(&c.layout.explain, "explain", 0,
		"add the `N` nearest sentences of the answer and of its rival, with their shares of the decision value")
	cmd.Flags().IntVar(&c.layout.words, "words", 3,
		"with --explain, add the `N` words that did most for the answer; 0 is much quicker")
	cmd.Flags().Float64Var(&c.layout.minConfidence, "min-confidence", 0,
		"leave the label empty if the chance that it is right is below `P`, such as 0.7")
	return cmd
}

func (c *predictCommand) run(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	if c.layout.explain == 0 {
		if cmd.Flags().Changed("words") && c.layout.words != 0 {
			return badInput("--words adds to an explanation, so give --explain too")
		}
		c.layout.words = 0
	}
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

	classifier, err := c.openClassifier(ctx, model, c.trusted)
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
	c.layout.info = info
	if err := c.layout.check(); err != nil {
		return nil, err
	}

	table.SameColumns = hasColumns(out.format)
	// A person at a terminal types one text on each line, with no header.
	if table.Format == "" && isTerminal(source) && len(c.input.textColumns) == 0 && !info.Pair {
		table.Format = dataset.Lines
	}
	return &predictStream{
		source: source,
		table:  table,
		out:    out,
		layout: c.layout,
	}, nil
}
