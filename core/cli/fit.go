package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/dataset"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/runner"
	"github.com/langkern/langkern/core/spec"
)

func (a *app) fitCommand() *cobra.Command {
	var sets []string
	var testFile, predictionsFile string
	var force bool
	cmd := &cobra.Command{
		Use:   "fit TRAIN",
		Short: "Fit a kernel and a solver alone, to vectors in LIBSVM's format",
		Long: `Fit a kernel and a solver alone, to vectors in LIBSVM's format, and print the result as JSON.
--set takes the keys of a spec under kernel, solver and search, and seed and task.type.
The default is an SVM with an RBF kernel, gamma scale and C = 1.`,
		Example: "  langkern fit a1a --test a1a.t --set kernel.plugin=rbf --set kernel.gamma=0.01 --set search.c=10",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			document, err := spec.Machine(sets)
			if err != nil {
				return err
			}
			var predictions output
			if predictionsFile != "" {
				predictions, err = a.newOutput(predictionsFile, force, args[0], testFile)
			}
			if err != nil {
				return err
			}
			train, err := readVectors(args[0], 0)
			test := train
			if err == nil && testFile != "" {
				test, err = readVectors(testFile, len(train.Rows[0]))
			}
			if err != nil {
				return err
			}
			if cut := dataset.Align(train, test); cut > 0 {
				a.complain(fmt.Sprintf("Note: features that %s lacks were left out of %s, in %d of its rows.",
					args[0], testFile, cut))
			}
			var fitted *runner.Fitted
			err = a.withRunner(cmd.Context(), func(r *runner.Runner) (err error) {
				fitted, err = r.Fit(cmd.Context(), document, train, test)
				return err
			})
			if errors.Is(err, runner.ErrNoClasses) {
				return badInput("%s: %v", args[0], err)
			}
			if err != nil {
				return err
			}
			if fitted.Stop != plugin.StopConverged {
				a.complain("The solver ended as " + string(fitted.Stop) + ", so this is not the optimum. A smaller C, or features of about unit size, usually helps.")
			}
			if testFile == "" {
				a.complain("These scores are on the training rows, so they say how well it fits and not how well it " +
					"predicts; for that, give --test.")
			}
			out := json.NewEncoder(a.stdout)
			out.SetIndent("", "  ")
			if err := out.Encode(fitted); err != nil || predictionsFile == "" {
				return err
			}
			return predictions.write(func(w io.Writer) error { return writePredictions(w, fitted.Predictions) })
		},
	}
	cmd.Flags().StringArrayVar(&sets, "set", nil, "set `KEY=VALUE`, such as solver.plugin=ridge; may be repeated")
	cmd.Flags().StringVar(&testFile, "test", "", "score on this `FILE` (default TRAIN)")
	cmd.Flags().StringVar(&predictionsFile, "predictions", "", "write a line of JSON for each scored row to this `FILE`")
	forceFlag(cmd, &force)
	return cmd
}

func readVectors(path string, width int) (*dataset.Vectors, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, inputError{err}
	}
	defer func() { _ = file.Close() }()
	vectors, err := dataset.ReadVectors(file, width)
	if err != nil {
		return nil, badInput("%s: %w", path, err)
	}
	return vectors, nil
}

func writePredictions(w io.Writer, predictions []runner.VectorPrediction) error {
	for _, p := range predictions {
		if err := json.NewEncoder(w).Encode(p); err != nil {
			return err
		}
	}
	return nil
}
