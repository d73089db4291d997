package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/internal/report"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/internal/dataset"
)

// initCommand is langkern init.
type initCommand struct {
	*app
	// starter is the spec to write. The flags fill in some of it, and run does the rest.
	starter spec.Starter
	// labelLists has the values of --labels, and describedLabels those of --label.
	labelLists      []string
	describedLabels []string
	// eval has the flags that say how to read a file, which apply to texts too.
	eval  dataset.Source
	texts string
	force bool
}

func newInitCommand(a *app) *cobra.Command {
	c := &initCommand{app: a}
	cmd := &cobra.Command{
		Use:   "init [FILE]",
		Short: "Write a spec for a task of your own",
		Long: "Write a short spec for a task of your own, by default to NAME.yaml. " +
			"If the flags leave out the description or the labels, it asks for them, and for the language.",
		Example: "  langkern init\n" +
			"  langkern init tickets.yaml --description 'Messages from customers to an online shop.' " +
			"--labels billing,delivery,returns --texts inbox.xlsx --text message\n" +
			"  langkern init spam.yaml --description 'Text messages.' " +
			"--label 'ham: a note from a friend' --label 'spam: a prize or an advertisement'",
		Args: cobra.MaximumNArgs(1),
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&c.starter.Name, "name", "", "the task's `NAME` (default: the file's, or classifier)")
	flags.StringVar(&c.starter.Description, "description", "", "a sentence that says what the texts are")
	flags.StringArrayVar(&c.labelLists, "labels", nil, "the labels' `NAMES`, with commas between them")
	flags.StringArrayVar(&c.describedLabels, "label", nil, "one label, as `'NAME: WHAT IT MEANS'`; may be repeated")
	flags.StringVar(&c.starter.Language, "language", "",
		"the texts' `LANGUAGE`, as a code such as es or a name such as Spanish (default English)")
	flags.BoolVar(&c.starter.Pair, "pair", false, "each item is a pair of texts")
	flags.StringVar(&c.eval.File, "eval", "", "a labelled `FILE` to score the classifier on; no run learns from it")
	flags.StringVar(&c.texts, "texts", "",
		"the `FILE` that you want sorted; the run learns from its texts, without labels")
	flags.StringArrayVar(&c.eval.Text, "text", nil,
		"the `COLUMN` of texts in those files; twice for pairs (default text)")
	flags.StringVar(&c.eval.Label, "label-column", "", "the `COLUMN` of labels in --eval (default label)")
	flags.StringVar(&c.eval.Sheet, "sheet", "", "the `NAME` of the sheet, if several have the columns")
	addTableFlags(cmd, &c.eval.Options)
	flags.BoolVar(&c.force, "force", false, "replace the file")
	return cmd
}

func (c *initCommand) run(cmd *cobra.Command, args []string) error {
	path := c.specPath(args)
	if c.starter.Name == "" {
		c.starter.Name = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	}
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) && !c.force {
		return badInput("%s is there already; choose another name, or add --force", path)
	}
	out, err := c.newOutputFile(path, c.force, c.eval.File, c.texts)
	if err != nil {
		return err
	}

	c.starter.Labels = parseLabelList(strings.Join(c.labelLists, ","))
	for _, text := range c.describedLabels {
		c.starter.Labels = append(c.starter.Labels, parseLabel(text))
	}
	if err := c.askForMissing(cmd.Context()); err != nil {
		return err
	}
	if err := c.addFiles(cmd.Context(), filepath.Dir(path)); err != nil {
		return err
	}

	if err := c.writeSpec(out); err != nil {
		return err
	}
	toSort := cmp.Or(report.Printable(c.texts), "YOUR_FILE --text COLUMN")
	return c.printf("Wrote %s. Next:\n  langkern run %[1]s\n  langkern predict %s %s\n",
		report.Printable(path), defaultResultDir(c.starter.Name), toSort)
}

// specPath returns the FILE argument, or else NAME.yaml.
func (c *initCommand) specPath(args []string) string {
	if len(args) > 0 && args[0] != "" {
		return args[0]
	}
	name := cmp.Or(c.starter.Name, "classifier")
	return report.FileName(name) + ".yaml"
}

// parseLabel reads "spam", or "spam: a prize or an advertisement".
func parseLabel(text string) spec.Label {
	name, description, _ := strings.Cut(text, ": ")
	return spec.Label{Name: strings.TrimSpace(name), Description: strings.TrimSpace(description)}
}

// parseLabelList reads labels with commas between them, and skips any that are empty.
func parseLabelList(list string) []spec.Label {
	var labels []spec.Label
	for text := range strings.SplitSeq(list, ",") {
		if label := parseLabel(text); label.Name != "" {
			labels = append(labels, label)
		}
	}
	return labels
}

// askForMissing reads what the flags left out from standard input. If they have the description and the labels, it
// asks nothing, so that a script never waits for an answer.
func (c *initCommand) askForMissing(ctx context.Context) error {
	hasDescription := strings.TrimSpace(c.starter.Description) != ""
	if hasDescription && len(c.starter.Labels) > 0 {
		return nil
	}
	lines := bufio.NewScanner(c.stdin)
	lines.Buffer(nil, maxLineBytes)

	if !hasDescription {
		const question = "What are the texts? One sentence, such as: Messages from customers to an online shop."
		answer, err := c.mustAsk(ctx, lines, question, "--description")
		if err != nil {
			return err
		}
		c.starter.Description = answer
	}
	if len(c.starter.Labels) == 0 {
		const question = "What are the labels? Put commas between them, such as: billing, delivery, returns"
		answer, err := c.mustAsk(ctx, lines, question, "--labels")
		if err != nil {
			return err
		}
		c.starter.Labels = parseLabelList(answer)
	}
	if c.starter.Language == "" {
		const question = "What language are the texts in? Such as Spanish or pt-BR. Press Enter for English."
		answer, err := c.ask(ctx, lines, question)
		if err != nil {
			return err
		}
		c.starter.Language = answer
	}
	return c.askForDescriptions(ctx, lines)
}

// mostDescribed is the most labels that init asks about one by one.
const mostDescribed = 20

func (c *initCommand) askForDescriptions(ctx context.Context, lines *bufio.Scanner) error {
	if len(c.starter.Labels) > mostDescribed {
		return nil
	}
	for i := range c.starter.Labels {
		label := &c.starter.Labels[i]
		if label.Description != "" {
			continue
		}
		question := fmt.Sprintf("What is a text with the label %q about? Press Enter to skip.", label.Name)
		var err error
		if label.Description, err = c.ask(ctx, lines, question); err != nil {
			return err
		}
	}
	return nil
}

// mustAsk is like ask, but an empty answer is an error that names the flag to use instead.
func (c *initCommand) mustAsk(ctx context.Context, lines *bufio.Scanner, question, flag string) (string, error) {
	answer, err := c.ask(ctx, lines, question)
	if err == nil && answer == "" {
		return "", badInput("\nThere was no answer; give one, or %s", flag)
	}
	return answer, err
}

// ask prints a question, and returns the next line. At the end of the input, it returns "".
func (c *initCommand) ask(ctx context.Context, lines *bufio.Scanner, question string) (string, error) {
	_, _ = fmt.Fprintf(c.stderr, "%s\n> ", question)
	scanned := make(chan bool, 1)
	go func() { scanned <- lines.Scan() }()

	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case gotLine := <-scanned:
		if !gotLine {
			return "", nil
		}
		const byteOrderMark = "\uFEFF"
		return strings.TrimSpace(strings.TrimPrefix(lines.Text(), byteOrderMark)), nil
	}
}

// addFiles puts the files under --eval and --texts, if any, into a spec that will be written to specDir. It reads them,
// so that a mistake shows now and not in the first run.
func (c *initCommand) addFiles(ctx context.Context, specDir string) error {
	source := c.eval
	if err := checkTableFlags(source.Options); err != nil {
		return err
	}
	namesColumns := len(source.Text) > 0 || source.Sheet != "" || source.Options != (dataset.Options{})
	if source.File == "" && (source.Label != "" || (namesColumns && c.texts == "")) {
		return badInput("--text, --label-column and the like say how to read --eval or --texts, which is not given")
	}
	source.Pair = c.starter.Pair
	if len(source.Text) > 2 || (source.Pair && len(source.Text) == 1) {
		return badInput("give --text once, or twice for pairs")
	}

	reader := dataset.Reader{Open: spec.OpenFile}
	if source.File != "" {
		labels, err := spec.Task{Labels: c.starter.Labels}.LabelSet()
		if err != nil {
			return inputError{err}
		}
		data, err := reader.Read(ctx, source, labels)
		if err != nil {
			return inputError{err}
		}
		c.printNotes(data.Notes)
		c.starter.Eval = sourceRelativeTo(specDir, source)
	}
	if c.texts != "" {
		source.File = c.texts
		source.Label = ""
		data, err := reader.ReadSample(ctx, source, spec.UsualSample)
		if err != nil {
			return inputError{err}
		}
		c.printNotes(data.Notes)
		c.starter.Unlabelled = sourceRelativeTo(specDir, source)
	}
	return nil
}

// sourceRelativeTo returns a copy of a source whose file is named as a spec in specDir would name it.
func sourceRelativeTo(specDir string, source dataset.Source) *dataset.Source {
	source.File = filepath.ToSlash(relativeTo(specDir, source.File))
	return &source
}

// relativeTo turns a path that is relative to the working folder into one that is relative to dir. An absolute path
// stays as it is.
func relativeTo(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	absoluteDir, _ := filepath.Abs(dir)
	absolutePath, _ := filepath.Abs(path)
	relative, err := filepath.Rel(absoluteDir, absolutePath)
	if err != nil {
		return absolutePath // On Windows, the two may be on different drives.
	}
	return relative
}

func (c *initCommand) writeSpec(out outputFile) error {
	text, err := c.starter.YAML()
	if err != nil {
		return inputError{err}
	}
	return out.write(func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	})
}
