package cli

// The commands in this file work on result folders alone. They start no plugin, and read no data set.

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/report"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/spec"
	"github.com/langkern/langkern/core/tally"
	"github.com/langkern/langkern/internal/bucket"
)

// folders returns the result folders at some paths, or in buckets.
func (a *app) folders(cmd *cobra.Command, locations []string) (out []result.Folder, _ error) {
	for _, location := range locations {
		f, err := bucket.Folder(cmd.Context(), location, a.getenv)
		if err != nil {
			return nil, err
		}
		out = append(out, f)
	}
	return out, nil
}

func (a *app) reportCommand() *cobra.Command {
	var runs []string
	var force bool
	cmd := &cobra.Command{
		Use:               "report DIR",
		Short:             "Write a result folder's report again, with its figures and tables",
		Example:           "  langkern report results/reviews --run 3f2a9c81d04e",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeFolder,
		RunE: func(cmd *cobra.Command, args []string) error {
			folders, err := a.folders(cmd, args)
			if err != nil {
				return err
			}
			f := folders[0]
			if _, err := result.Open(f); err != nil {
				return err // before Claim would make the folder
			}
			release, err := f.Claim()
			if err != nil {
				return err
			}
			defer release()
			s, err := result.Open(f)
			if err == nil {
				err = tally.Complete(f, s)
			}
			if err == nil {
				err = report.Target{Folder: f, Force: force}.Redraw(s, runs)
			}
			if err != nil {
				return err
			}
			for _, id := range runs {
				a.complain(fmt.Sprintf("The figures of run %s are in %s, and its sentences in %s",
					id, f.In(report.FiguresDir).Path(id), f.In(report.TablesDir).Path(id)))
			}
			a.note(result.LaterFailure(f))
			return report.Terminal(a.stdout, f, s)
		},
	}
	cmd.Flags().StringSliceVar(&runs, "run", nil, "also write the figures and support sentences of the run `ID` as files; may be repeated")
	forceFlag(cmd, &force)
	return cmd
}

func (a *app) compareCommand() *cobra.Command {
	formats, names := append(report.Formats(), report.Format{Name: "table", Write: report.Table.Text}), []string{"json"}
	for _, f := range formats {
		names = append(names, f.Name)
	}
	var format string
	cmd := &cobra.Command{
		Use:               "compare BEFORE AFTER",
		Short:             "Test which scores differ between two result folders",
		Long:              "Test which scores differ between two result folders. Each variant in AFTER is compared with the one in\nBEFORE that has the same task and swept values, on the rows that both were scored on.",
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: completeFolder,
		RunE: func(cmd *cobra.Command, args []string) error {
			if !slices.Contains(names, format) {
				return badInput("unknown --format %q; %s", format, spec.Choices(format, names))
			}
			folders, err := a.folders(cmd, args)
			if err != nil {
				return err
			}
			s, notes, err := tally.Compare(folders[0], folders[1])
			if err != nil {
				return inputError{err}
			}
			for _, note := range notes {
				a.complain(note)
			}
			if len(s.Comparisons) == 0 {
				return badInput("%s and %s have nothing to compare", args[0], args[1])
			}
			if format == "json" {
				return json.NewEncoder(a.stdout).Encode(map[string]any{"format": s.Format, "variants": s.Variants, "means": s.Means, "comparisons": s.Comparisons})
			}
			_, err = io.WriteString(a.stdout, formats[slices.Index(names, format)-1].Write(report.Changes(s)))
			return err
		},
	}
	cmd.Flags().StringVar(&format, "format", "table", "table, json, markdown, csv or latex")
	offer(cmd, "format", names...)
	return cmd
}

func (a *app) mergeCommand() *cobra.Command {
	var out result.Folder
	var force bool
	cmd := &cobra.Command{
		Use:               "merge DIR... --out DIR",
		Short:             "Join a sweep's shards into one result, and apply its thresholds",
		Example:           "  langkern merge shards/* --out results/glue",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeFolder,
		RunE: func(cmd *cobra.Command, args []string) error {
			if out.Dir == "" {
				return badInput("give --out, the folder to merge into")
			}
			folders, err := a.folders(cmd, append(args, out.Dir))
			if err != nil {
				return err
			}
			shards, out := folders[:len(args)], folders[len(args)]
			if err := out.CheckLocal(); err != nil {
				return err
			}
			merger, err := tally.NewMerger(shards, out)
			if err != nil {
				return err
			}
			target := report.Target{Folder: out, Force: force}
			if err := target.Admit(merger.Summary); err != nil {
				return err
			}
			release, err := out.Claim()
			if err != nil {
				return err
			}
			defer release()
			if err := merger.Copy(out); err != nil {
				return err
			}
			if err := target.Publish(merger.Summary); err != nil {
				return err
			}
			return a.conclude(out, merger.Summary, false)
		},
	}
	cmd.Flags().StringVar(&out.Dir, "out", "", "write the result to `DIR`")
	forceFlag(cmd, &force)
	_ = cmd.MarkFlagDirname("out") // the flag exists
	return cmd
}
