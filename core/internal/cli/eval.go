package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/core/internal/scorecard"
	"github.com/langkern/langkern/core/internal/sheet"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/dataset"
)

// maxEvalRows bounds the labelled rows of a file, which are all held in memory.
const maxEvalRows = 100_000

// evalFormats are the values of eval's --format.
var evalFormats = []string{formatTable, formatJSON}

// evalCommand is langkern eval.
type evalCommand struct {
	*app
	input       inputFlags
	labelColumn string
	newLabels   []string
	format      string
	trusted     bool
}

func newEvalCommand(a *app) *cobra.Command {
	c := &evalCommand{app: a}
	cmd := &cobra.Command{
		Use:   "eval MODEL [SECOND_MODEL] FILE",
		Short: "Score a model on labelled texts, or compare two models",
		Long: "Score a model on a file of labelled texts. Given two models, test whether they differ.\n" +
			"For a fair score, label rows that were picked at random.\n" + modelUsage,
		Example: `  langkern eval results/tickets checked.xlsx --text message --label category
  langkern eval results/tickets models/tickets checked.csv --format json`,
		Args: cobra.RangeArgs(2, 3),
		RunE: c.run,
	}
	c.input.addTo(cmd)
	addTrustFlag(cmd, &c.trusted)
	addNewLabelFlag(cmd, &c.newLabels)
	cmd.Flags().StringVar(&c.labelColumn, "label", "label", "the `COLUMN` of the labels")
	cmd.Flags().StringVar(&c.format, "format", formatTable, "table or json")
	completeFlagFrom(cmd, "format", evalFormats)
	return cmd
}

func (c *evalCommand) run(cmd *cobra.Command, args []string) error {
	if err := checkChoice("format", c.format, evalFormats); err != nil {
		return err
	}
	if err := c.checkStdout(args...); err != nil {
		return err
	}
	paths, file := args[:len(args)-1], args[len(args)-1]
	models, info, err := c.readModels(paths)
	if err != nil {
		return err
	}
	test, err := c.readTest(file, info)
	if err != nil {
		return err
	}

	answers := make([]scorecard.Answers, len(models))
	for i, model := range models {
		answers[i] = scorecard.Answers{Model: paths[i], Calibration: model.Info().Calibration}
		if answers[i].Assessments, err = c.assess(cmd.Context(), model, test.Rows); err != nil {
			return err
		}
	}
	if err := c.leaveOutUnfairRows(&test, answers); err != nil {
		return err
	}

	card := test.Score(answers...)
	if c.format == formatJSON {
		return c.printJSON(card)
	}
	return card.Write(c.stdout)
}

// readModels also returns the first model's info, with any further labels that the second has.
func (c *evalCommand) readModels(paths []string) ([]*classify.Model, classify.Info, error) {
	var models []*classify.Model
	for _, path := range paths {
		model, err := c.readModel(path)
		if err != nil {
			return nil, classify.Info{}, err
		}
		models = append(models, model)
	}

	info, last := models[0].Info(), models[len(models)-1].Info()
	isShared := func(label string) bool { return slices.Contains(info.Labels, label) }
	if last.Type != info.Type || last.Pair != info.Pair || !slices.ContainsFunc(last.Labels, isShared) {
		return nil, info, badInput("%s and %s are for different tasks, so they cannot be compared", paths[0], paths[1])
	}
	for i, label := range last.Labels {
		if !isShared(label) && info.Type == contract.Classification {
			info.Labels = append(info.Labels, label)
			info.Spellings = append(info.Spellings, last.Spellings[i])
		}
	}
	return models, info, nil
}

func (c *evalCommand) readTest(name string, info classify.Info) (scorecard.Test, error) {
	test := scorecard.Test{Type: info.Type}
	table, err := c.input.table(name, info, c.labelColumn)
	if err != nil {
		return test, err
	}
	labels, err := newLabelReader(info, c.newLabels)
	if err != nil {
		return test, err
	}
	if info.Type == contract.Regression {
		labels.set = dataset.NewLevels([]float64{0}) // Any number is a label, and only its value is used.
	}
	if test.Rows, err = c.readRows(table, labels); err != nil {
		return test, err
	}
	test.Labels = labels.names

	if len(test.Rows) == 0 {
		return test, badInput("%s has no rows with a text and a label", name)
	}
	if unknown := strings.Join(labels.names[labels.known:], ", "); unknown != "" {
		if !slices.ContainsFunc(test.Rows, func(row scorecard.Row) bool { return int(row.Gold) < labels.known }) {
			return test, badInput("%s has none of the model's labels (%.400s); it has %.400s",
				name, strings.Join(info.Labels, ", "), unknown)
		}
		c.printErrf("Note: the model lacks these labels, so their rows count as mistakes: %s.", unknown)
	}
	return test, nil
}

func (c *evalCommand) readRows(table *dataset.Table, labels *labelReader) ([]scorecard.Row, error) {
	source, err := openInput(table.Name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = source.Close() }()

	var rows []scorecard.Row
	skipped := 0
	for row, err := range table.Rows(source) {
		if err != nil {
			return nil, explainTableError(err, "--text or --label")
		}
		sheet.UnguardAll(row.Wanted)
		item, hasText := table.Item(row)
		_, gold, hasLabel, err := labels.read(table, row)
		switch {
		case !hasText || (err == nil && !hasLabel):
			skipped++
		case err != nil:
			return nil, badInput("%s: %s: %v", table.Name, row.Place, err)
		case len(rows) == maxEvalRows:
			return nil, badInput("%s has more than %d labelled rows; score a sample of them", table.Name, maxEvalRows)
		default:
			rows = append(rows, scorecard.Row{Place: row.Place, Text: item.Text, Text2: item.Text2, Gold: gold})
		}
	}

	c.printNotes(table.Notes())
	if leftOut := skipped + table.Blank; leftOut > 0 {
		c.printErrf("Rows with no text or no label, left out: %d.", leftOut)
	}
	return rows, nil
}

func (c *evalCommand) assess(
	ctx context.Context, model *classify.Model, rows []scorecard.Row,
) ([]classify.Assessment, error) {
	classifier, err := c.openClassifier(ctx, model, c.trusted)
	if err != nil {
		return nil, err
	}
	defer classifier.Close()
	inputs := make([]classify.Input, len(rows))
	for i, row := range rows {
		inputs[i] = classify.Input{Text: row.Text, Text2: row.Text2}
	}
	return classifier.Assess(ctx, inputs)
}

// leaveOutUnfairRows drops the rows that a model cannot read, and then those whose labels a model has been given. If
// all the rows are of the second sort, the user is checking that corrections hold, and they are kept.
func (c *evalCommand) leaveOutUnfairRows(test *scorecard.Test, answers []scorecard.Answers) error {
	isUnreadable := func(a classify.Assessment) bool { return a.Unreadable }
	dropped, isAll := dropRows(test, answers, isUnreadable)
	if isAll {
		return badInput("the embedder can read none of the rows; %s", machine.UnreadableAdvice)
	}
	if dropped > 0 {
		c.printErrf("Rows that the embedder could mostly not read, left out: %d; %s.",
			dropped, machine.UnreadableAdvice)
	}

	dropped, isAll = dropRows(test, answers, func(a classify.Assessment) bool { return a.Seen })
	if isAll {
		c.printErr("A model has been given the label of every one of these rows. " +
			"The score shows that it keeps them, and says nothing about other rows.")
	} else if dropped > 0 {
		c.printErrf("Rows whose labels a model has been given, left out: %d.", dropped)
	}
	return nil
}

// dropRows drops each row that any model's assessment matches. It drops none if that would be all.
func dropRows(
	test *scorecard.Test, answers []scorecard.Answers, matches func(classify.Assessment) bool,
) (dropped int, isAll bool) {
	var kept []int
	for i := range test.Rows {
		if !slices.ContainsFunc(answers, func(a scorecard.Answers) bool { return matches(a.Assessments[i]) }) {
			kept = append(kept, i)
		}
	}
	if len(kept) == 0 {
		return 0, true
	}
	dropped = len(test.Rows) - len(kept)
	test.Rows = elementsAt(test.Rows, kept)
	for i := range answers {
		answers[i].Assessments = elementsAt(answers[i].Assessments, kept)
	}
	return dropped, false
}

func elementsAt[T any](all []T, indices []int) []T {
	elements := make([]T, len(indices))
	for j, i := range indices {
		elements[j] = all[i]
	}
	return elements
}
