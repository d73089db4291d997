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

	"github.com/langkern/langkern/core/dataset"
	"github.com/langkern/langkern/core/report"
	"github.com/langkern/langkern/core/spec"
)

func (a *app) initCommand() *cobra.Command {
	var s spec.Starter
	var names, described []string
	var eval dataset.Source
	var force bool
	cmd := &cobra.Command{
		Use:   "init [FILE]",
		Short: "Write a spec for a task of your own",
		Long:  "Write a short spec for a task of your own, by default to NAME.yaml. It asks for a description and labels that the flags leave out.",
		Example: "  langkern init\n  langkern init tickets.yaml --description 'Messages from customers to an online shop.' --labels billing,delivery,returns\n" +
			"  langkern init spam.yaml --description 'Text messages.' --label 'ham: a note from a friend' --label 'spam: a prize or an advertisement'",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			path := cmp.Or(append(args, report.FileName(cmp.Or(s.Name, "classifier"))+".yaml")...)
			if s.Name == "" {
				s.Name = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
			}
			if _, err := os.Stat(path); !force && !errors.Is(err, fs.ErrNotExist) {
				return badInput("%s is there already; choose another name, or add --force", path)
			}
			out, err := a.newOutput(path, force, eval.File)
			if err != nil {
				return err
			}
			s.Labels = labelsOf(strings.Join(names, ","))
			for _, text := range described {
				s.Labels = append(s.Labels, labelOf(text))
			}
			if err := a.askFor(cmd.Context(), &s); err != nil {
				return err
			}
			if err := checkOptions(eval.Options); err != nil {
				return err
			}
			hasReadingFlags := len(eval.Text)+len(eval.Label)+len(eval.Sheet) > 0 || eval.Options != dataset.Options{}
			if eval.File == "" && hasReadingFlags {
				return badInput("--text, --label-column and the like say how to read --eval, which is not given")
			} else if eval.File != "" {
				if s.Eval, err = a.checkEval(cmd.Context(), eval, s, filepath.Dir(path)); err != nil {
					return inputError{err}
				}
			}
			text, err := s.YAML()
			if err != nil {
				return inputError{err}
			}
			err = out.write(func(w io.Writer) error {
				_, err := w.Write(text)
				return err
			})
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(a.stdout, "Wrote %s. Next:\n  langkern run %[1]s\n  langkern predict %s YOUR_FILE --text COLUMN\n",
				report.Plain(path), filepath.Join("results", report.FileName(s.Name)))
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&s.Name, "name", "", "the task's `NAME` (default: the file's, or classifier)")
	flags.StringVar(&s.Description, "description", "", "a sentence that says what the texts are")
	flags.StringArrayVar(&names, "labels", nil, "the labels' `NAMES`, with commas between them")
	flags.StringArrayVar(&described, "label", nil, "one label, as `'NAME: WHAT IT MEANS'`; may be repeated")
	flags.BoolVar(&s.Pair, "pair", false, "each item is a pair of texts")
	flags.StringVar(&eval.File, "eval", "", "a labelled `FILE` to score the classifier on; no run learns from it")
	flags.StringArrayVar(&eval.Text, "text", nil, "its `COLUMN` of texts; twice for pairs (default text)")
	flags.StringVar(&eval.Label, "label-column", "", "its `COLUMN` of labels (default label)")
	flags.StringVar(&eval.Sheet, "sheet", "", "the `NAME` of its sheet, if several have the columns")
	optionFlags(cmd, &eval.Options)
	flags.BoolVar(&force, "force", false, "replace the file")
	return cmd
}

func labelOf(text string) spec.Label {
	name, description, _ := strings.Cut(text, ": ")
	return spec.Label{Name: strings.TrimSpace(name), Description: strings.TrimSpace(description)}
}

func labelsOf(list string) (out []spec.Label) {
	for text := range strings.SplitSeq(list, ",") {
		if l := labelOf(text); l.Name != "" {
			out = append(out, l)
		}
	}
	return out
}

// askFor reads from standard input what the flags left out.
func (a *app) askFor(ctx context.Context, s *spec.Starter) (err error) {
	lines := bufio.NewScanner(a.stdin)
	lines.Buffer(nil, longestLine)
	ask := func(question, flag string) (string, error) {
		_, _ = fmt.Fprintf(a.stderr, "%s\n> ", question)
		read := make(chan bool, 1)
		go func() { read <- lines.Scan() }()
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case ok := <-read:
			if answer := strings.TrimSpace(strings.TrimPrefix(lines.Text(), "\uFEFF")); ok && answer != "" {
				return answer, nil
			}
			return "", badInput("\nThere was no answer; give one, or %s", flag)
		}
	}
	if strings.TrimSpace(s.Description) == "" {
		s.Description, err = ask("What are the texts? One sentence, such as: Messages from customers to an online shop.", "--description")
	}
	if len(s.Labels) == 0 && err == nil {
		var list string
		list, err = ask("What are the labels? Put commas between them, such as: billing, delivery, returns", "--labels")
		s.Labels = labelsOf(list)
	}
	return err
}

// checkEval reads the file, so that a fault shows now, and returns it as a spec in dir would name it.
func (a *app) checkEval(
	ctx context.Context, source dataset.Source, s spec.Starter, dir string,
) (*dataset.Source, error) {
	if len(source.Text) > 2 || (s.Pair && len(source.Text) == 1) {
		return nil, errors.New("give --text once, or twice for pairs")
	}
	source.Pair = s.Pair
	labels, err := spec.Task{Labels: s.Labels}.LabelSet()
	if err != nil {
		return nil, err
	}
	data, err := dataset.Reader{Open: spec.OpenFile}.Read(ctx, source, labels)
	if err != nil {
		return nil, err
	}
	a.note(data.Notes)
	from, _ := filepath.Abs(dir)
	if full, _ := filepath.Abs(source.File); !filepath.IsAbs(source.File) {
		if source.File, err = filepath.Rel(from, full); err != nil {
			source.File = full
		}
	}
	source.File = filepath.ToSlash(source.File)
	return &source, nil
}
