package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/core/internal/report"
	"github.com/langkern/langkern/internal/dataset"
)

// refitCommand is langkern refit.
type refitCommand struct {
	*app
	addedFiles []string
	// input, labelColumn and weightColumn say how the added files are read.
	input        inputFlags
	labelColumn  string
	weightColumn string
	out          string
	trusted      bool
	force        bool
	newLabels    []string

	labels *labelReader
}

func newRefitCommand(a *app) *cobra.Command {
	c := &refitCommand{app: a}
	cmd := &cobra.Command{
		Use:   "refit MODEL [FILE] --out DIR",
		Short: "Correct a model with labelled texts of your own, or by editing its sentences",
		Long: "Correct a model. Each text under --add gets your label from the new model, which may be a new label.\n" +
			"FILE is what langkern support wrote, with rows deleted, relabelled or added.\n" + modelUsage,
		Example: `  langkern refit results/tickets --add answers.csv --out models/tickets
  langkern refit results/tickets support.csv --out models/tickets`,
		Args: cobra.RangeArgs(1, 2),
		RunE: c.run,
	}
	c.input.addTo(cmd)
	addTrustFlag(cmd, &c.trusted)
	addForceFlag(cmd, &c.force)
	flags := cmd.Flags()
	flags.StringArrayVar(&c.addedFiles, "add", nil, "add the labelled texts in `FILE`; may be repeated. "+
		"--text, --label, --weight, --input and --sheet apply to these")
	flags.StringVar(&c.labelColumn, "label", "label", "the `COLUMN` of the labels")
	flags.StringVar(&c.weightColumn, "weight", "",
		"the `COLUMN` that says how much each row of --add counts; the usual is "+strconv.Itoa(classify.OwnWeight))
	addNewLabelFlag(cmd, &c.newLabels)
	flags.StringVar(&c.out, "out", "", "write model.json to `DIR`")
	return cmd
}

func (c *refitCommand) run(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	hasCorrectedFile := len(args) == 2
	if c.out == "" || (!hasCorrectedFile && len(c.addedFiles) == 0) {
		return badInput("give FILE or --add, and --out, the folder for the new model")
	}
	model, err := c.readModel(args[0])
	if err != nil {
		return err
	}
	inputs := slices.Concat([]string{model.Path}, args[1:], c.addedFiles)
	out, err := c.newModelOutput(c.out, c.force, inputs)
	if err != nil {
		return err
	}

	if c.labels, err = newLabelReader(model.Info(), c.newLabels); err != nil {
		return err
	}
	sentences := model.Support()
	if hasCorrectedFile {
		sentences, err = c.readCorrected(args[1], model)
		if err != nil {
			return err
		}
	}
	for _, name := range c.addedFiles {
		added, err := c.readAdded(name, model)
		if err != nil {
			return err
		}
		sentences = append(sentences, added...)
	}

	return c.withClassifyOptions(ctx, c.trusted, func(options classify.Options) error {
		refitted, changes, err := model.Refit(ctx, sentences, options)
		if errors.Is(err, classify.ErrInput) {
			return inputError{err}
		}
		if err != nil {
			return err
		}
		if err := out.write(refitted); err != nil {
			return err
		}
		return c.printf("%sThe model is %s.\n", c.describe(changes, refitted), report.Printable(out.path))
	})
}

// readCorrected reads FILE, which replaces the model's list of sentences. It refuses a file that has none of those,
// since the user most likely meant it for --add.
func (c *refitCommand) readCorrected(name string, model *classify.Model) ([]classify.Sentence, error) {
	// With --add, the flags describe the added files. Only the encoding is likely to hold for this file too.
	options := c.input.options
	if len(c.addedFiles) > 0 {
		options = dataset.Options{Encoding: options.Encoding}
	}
	file := sentenceFile{
		name:         name,
		labels:       c.labels,
		input:        inputFlags{options: options},
		labelColumn:  supportLabelColumn,
		weightColumn: supportWeightColumn,
	}
	sentences, err := c.readSentences(file, model.Info())
	if err != nil {
		return nil, err
	}

	inModel := map[string]bool{}
	for _, sentence := range model.Support() {
		inModel[sentence.Text] = true
	}
	if !slices.ContainsFunc(sentences, func(s classify.Sentence) bool { return inModel[s.Text] }) {
		return nil, badInput("%s has none of the model's sentences, so all of those would be removed; "+
			"to add to them, use --add %[1]s", name)
	}
	return sentences, nil
}

// readAdded reads a file under --add.
func (c *refitCommand) readAdded(name string, model *classify.Model) ([]classify.Sentence, error) {
	file := sentenceFile{
		name:         name,
		labels:       c.labels,
		input:        c.input,
		labelColumn:  c.labelColumn,
		weightColumn: c.weightColumn,
		added:        true,
	}
	sentences, err := c.readSentences(file, model.Info())
	if err != nil {
		return nil, err
	}

	hasWeights := slices.ContainsFunc(sentences, func(s classify.Sentence) bool { return s.Weight > 0 })
	if c.weightColumn != "" && !hasWeights {
		return nil, badInput("%s has no weights in a column %q", name, c.weightColumn)
	}
	return sentences, nil
}

// describe returns lines that say what has changed, and prints any warnings.
func (c *refitCommand) describe(changes classify.Changes, refitted *classify.Model) string {
	if changes.Truncated > 0 {
		c.printErrf("Texts longer than the embedder reads, and cut: %d.", changes.Truncated)
	}
	if changes.Unreadable > 0 {
		c.printErrf("Added sentences that the embedder could mostly not read: %d; %s.",
			changes.Unreadable, machine.UnreadableAdvice)
	}
	if changes.Missed > 0 {
		c.printErrf("Texts that do not get your label, since the embedder cannot tell them from one with another: %d.",
			changes.Missed)
	}

	var text strings.Builder
	fmt.Fprintf(&text, "Sentences kept: %d, relabelled: %d, removed: %d, added: %d.\n",
		changes.Kept, changes.Relabelled, changes.Removed, changes.Added)
	info := refitted.Info()
	for _, label := range c.labels.names[c.labels.known:] {
		if slices.Contains(info.Labels, label) {
			fmt.Fprintf(&text, "The label %s is new.\n", report.Printable(label))
		}
	}
	if rows := changes.After.Rows; rows > 0 {
		percent := func(score classify.Score) float64 { return 100 * float64(score.Right) / float64(rows) }
		fmt.Fprintf(&text, "Accuracy on your %d labels, cross-validated: %.0f%% before, %.0f%% after.\n",
			rows, percent(changes.Before), percent(changes.After))
		text.WriteString("If you picked mistakes or doubtful rows, other rows score higher. " +
			"To find out, use langkern eval.\n")
		fmt.Fprintln(&text, info.Calibration)
	}
	return text.String()
}
