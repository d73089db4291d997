package cli

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/internal/report"
)

// These columns of the file that support writes are read again by refit.
const (
	supportLabelColumn  = "label"
	supportWeightColumn = "weight"
)

// supportCommand is langkern support.
type supportCommand struct {
	*app
	output outputFlags
}

func newSupportCommand(a *app) *cobra.Command {
	c := &supportCommand{app: a}
	cmd := &cobra.Command{
		Use:               "support MODEL",
		Short:             "List a model's support sentences, to read them or to correct them for refit",
		Long:              "List a model's support sentences by label, heaviest first.\n" + modelUsage,
		Example:           "  langkern support results/tickets --out support.csv",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeFolder,
		RunE:              c.run,
	}
	c.output.addTo(cmd, "table on a terminal, and otherwise csv")
	return cmd
}

func (c *supportCommand) run(_ *cobra.Command, args []string) error {
	model, err := c.readModel(args[0])
	if err != nil {
		return err
	}
	out, err := c.newRowOutput(c.output, model.Path, classify.PrivatePath(model.Path))
	if err != nil {
		return err
	}

	return c.writeAll(out, func(rows *rowWriter) error {
		return writeSentences(rows, sortedSupport(model), model.Info().Pair)
	})
}

// sortedSupport returns the support sentences in the order of their labels, and within a label by falling alpha.
func sortedSupport(model *classify.Model) []classify.Sentence {
	labels := model.Info().Labels
	sentences := model.Support()
	slices.SortStableFunc(sentences, func(a, b classify.Sentence) int {
		if byLabel := slices.Index(labels, a.Label) - slices.Index(labels, b.Label); byLabel != 0 {
			return byLabel
		}
		// In single precision, alphas that differ only by rounding are ties, and so keep their order.
		return cmp.Compare(float32(b.Alpha), float32(a.Alpha))
	})
	return sentences
}

func writeSentences(rows *rowWriter, sentences []classify.Sentence, pairs bool) error {
	for _, s := range sentences {
		var err error
		if rows.format == formatTable {
			_, err = fmt.Fprintf(rows, "%s  %.3f  %s\n", report.Printable(s.Label), s.Alpha, oneLine(s.Text, s.Text2))
		} else {
			err = rows.writeRow(sentenceFields(s, pairs))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func sentenceFields(sentence classify.Sentence, pairs bool) []field {
	fields := []field{{supportLabelColumn, sentence.Label}, {"text", sentence.Text}}
	if pairs {
		fields = append(fields, field{"text2", sentence.Text2})
	}
	var weight any // The cell is empty for a sentence that has no weight of its own.
	if sentence.Weight != 0 {
		weight = sentence.Weight
	}
	return append(fields, field{supportWeightColumn, weight}, field{"alpha", sentence.Alpha})
}
