package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/dataset"
	"github.com/langkern/langkern/core/report"
)

// maxSentences bounds a refit's file, and maxWeight a sentence's weight.
const (
	maxSentences = 100_000
	maxWeight    = 1e6
)

func (a *app) supportCommand() *cobra.Command {
	var out outputFlags
	cmd := &cobra.Command{
		Use:               "support MODEL",
		Short:             "List a model's support sentences, to read them or to correct them for refit",
		Long:              "List a model's support sentences by label, heaviest first.\n" + modelUsage,
		Example:           "  langkern support results/tickets --out support.csv",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeFolder,
		RunE: func(_ *cobra.Command, args []string) error {
			model, err := a.readModel(args[0])
			if err == nil {
				err = out.check(a, model.Path, classify.PrivatePath(model.Path))
			}
			if err != nil {
				return err
			}
			return out.write(a.stdout, func(w io.Writer) error {
				rows := out.writer(w, false)
				err := writeSupport(rows, model)
				if rows.guarded > 0 {
					a.complain(strings.TrimSpace(guardedCells(rows.guarded)))
				}
				return err
			})
		},
	}
	out.register(cmd, "table on a terminal, and otherwise csv")
	return cmd
}

func writeSupport(out *rowWriter, model *classify.Model) (err error) {
	info, sentences := model.Info(), model.Support()
	slices.SortStableFunc(sentences, func(a, b classify.Sentence) int {
		return cmp.Or(slices.Index(info.Labels, a.Label)-slices.Index(info.Labels, b.Label), cmp.Compare(float32(b.Alpha), float32(a.Alpha)))
	})
	for i := 0; i < len(sentences) && err == nil; i++ {
		s := sentences[i]
		fields := []field{{"label", s.Label}, {"text", s.Text}, {"text2", s.Text2}, {"weight", s.Weight}, {"alpha", s.Alpha}}
		if s.Weight == 0 {
			fields[3].value = nil
		}
		if !info.Pair {
			fields = slices.Delete(fields, 2, 3)
		}
		if out.format == formatTable {
			_, err = fmt.Fprintf(out, "%s  %.3f  %s\n", report.Plain(s.Label), s.Alpha, oneLine(s.Text, s.Text2))
		} else {
			err = out.row(fields)
		}
	}
	return errors.Join(err, out.flush())
}

func (a *app) refitCommand() *cobra.Command {
	var in inputFlags
	var add []string
	var label, weight, out string
	var trust, force bool
	cmd := &cobra.Command{
		Use:   "refit MODEL [FILE] --out DIR",
		Short: "Fit a model again, to corrected sentences or with some of your own",
		Long: "Fit a model again. FILE is what langkern support wrote, with rows deleted, relabelled or added. No writer is loaded.\n" +
			"A new or relabelled sentence counts as " + strconv.Itoa(classify.OwnWeight) + " generated ones, unless " +
			"FILE or --weight gives it a weight.\n" + modelUsage,
		Example: "  langkern refit results/tickets support.csv --out models/tickets\n  langkern refit results/tickets --add mine.csv --out models/tickets",
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if out == "" || len(args)+len(add) == 1 {
				return badInput("give FILE or --add, and --out, the folder for the new model")
			}
			model, err := a.readModel(args[0])
			if err != nil {
				return err
			}
			target, err := a.newModelOutput(out, force, slices.Concat([]string{model.Path}, args[1:], add))
			if err != nil {
				return err
			}
			sentences := model.Support()
			if len(args) == 2 {
				// Of the flags, only the encoding is likely to hold for both kinds of file.
				options := dataset.Options{Encoding: in.options.Encoding}
				if len(add) == 0 {
					options = in.options
				}
				if sentences, err = a.readCorrected(args[1], model, options); err != nil {
					return err
				}
			}
			for _, name := range add {
				more, err := a.readSentences(name, model.Info(),
					sentenceFile{in: in, label: label, weight: weight, partly: true})
				if sentences = append(sentences, more...); err != nil {
					return err
				}
			}
			return a.withOptions(cmd.Context(), trust, func(o classify.Options) error {
				next, c, err := model.Refit(cmd.Context(), sentences, o)
				if errors.Is(err, classify.ErrInput) {
					return inputError{err}
				} else if err != nil {
					return err
				} else if err := target.write(next); err != nil {
					return err
				} else if c.Truncated > 0 {
					a.complain(fmt.Sprintf("Texts longer than the embedder reads, and cut: %d.", c.Truncated))
				}
				if c.Unreadable > 0 {
					a.complain(fmt.Sprintf("Added sentences that the embedder could mostly not read: %d; %s.",
						c.Unreadable, classify.UnreadableAdvice))
				}
				_, err = fmt.Fprintf(a.stdout, "Sentences kept: %d, relabelled: %d, removed: %d, added: %d. "+
					"The model is %s.\n", c.Kept, c.Relabelled, c.Removed, c.Added, report.Plain(target.path))
				return err
			})
		},
	}
	in.register(cmd)
	trustFlag(cmd, &trust)
	cmd.Flags().StringArrayVar(&add, "add", nil, "add the labelled texts in `FILE`; may be repeated. --text, "+
		"--label, --weight, --input and --sheet apply to these")
	cmd.Flags().StringVar(&label, "label", "label", "the `COLUMN` of the labels")
	cmd.Flags().StringVar(&weight, "weight", "",
		"the `COLUMN` that says how many generated sentences each row of --add counts as")
	forceFlag(cmd, &force)
	cmd.Flags().StringVar(&out, "out", "", "write model.json to `DIR`")
	return cmd
}

// readCorrected reads a whole list of sentences. One with none of the model's was meant for --add.
func (a *app) readCorrected(name string, model *classify.Model, options dataset.Options) ([]classify.Sentence, error) {
	sentences, err := a.readSentences(name, model.Info(),
		sentenceFile{in: inputFlags{options: options}, label: "label", weight: supportWeight})
	own := map[string]bool{}
	for _, s := range model.Support() {
		own[s.Text] = true
	}
	if err == nil && !slices.ContainsFunc(sentences, func(s classify.Sentence) bool { return own[s.Text] }) {
		err = badInput("%s has none of the model's sentences, so all of those would be removed; to add to them, use --add %[1]s", name)
	}
	return sentences, err
}
