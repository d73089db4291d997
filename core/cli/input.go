package cli

// This file has the flags that say how a file of texts is read.

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/dataset"
	"github.com/langkern/langkern/core/spec"
)

// inputFlags say how a file of texts is read.
type inputFlags struct {
	text                  []string
	format, sheet, layout string
	options               dataset.Options
}

// optionFlags adds the flags that settle how a table is read.
func optionFlags(cmd *cobra.Command, o *dataset.Options) {
	flags := cmd.Flags()
	flags.StringVar(&o.Encoding, "encoding", "",
		"the `NAME` of the text's encoding, such as windows-1252 (default UTF-8)")
	flags.StringVar(&o.Delimiter, "delimiter", "",
		"the `CHARACTER` between cells, or tab (default: that of the header)")
	flags.Func("header-row", "the header is row `N`; with 0 there is none, and columns are named 1, 2 and so on",
		func(text string) error {
			row, err := strconv.Atoi(text)
			o.HeaderRow = &row
			return err
		})
}

func checkOptions(o dataset.Options) error {
	if key, err := o.Check(); err != nil {
		return badInput("--%s: %v", strings.ReplaceAll(key, "_", "-"), err)
	}
	return nil
}

func inputFormats() (names []string) {
	for _, f := range dataset.Formats() {
		names = append(names, string(f))
	}
	return names
}

func (f *inputFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.text, "text", nil,
		"the `COLUMN` of the texts; twice for pairs (default: that of the run's own data, or text)")
	flags.StringVar(&f.format, "input", "", "read the input as this `FORMAT`: csv, tsv, json, jsonl, parquet, xlsx "+
		"or lines (default: by its name, or its content)")
	flags.StringVar(&f.sheet, "sheet", "",
		"the `NAME` of a workbook's sheet, or of a list in a JSON file, if several have the columns")
	optionFlags(cmd, &f.options)
	offer(cmd, "input", inputFormats()...)
}

// table returns how to read a model's texts from a file and, if it is named, a column of labels.
func (f inputFlags) table(name string, info classify.Info, label string) (*dataset.Table, error) {
	source := dataset.Source{File: name, Text: f.text, Label: label, Sheet: f.sheet, Format: f.layout, Pair: info.Pair}
	if err := checkOptions(f.options); err != nil {
		return nil, err
	}
	source.Options = f.options
	if _, err := source.Check(); err != nil {
		return nil, badInput("--layout: %v", err)
	}
	switch {
	case f.format != "" && !slices.Contains(inputFormats(), f.format):
		return nil, badInput("unknown --input %q; %s", f.format, spec.Choices(f.format, inputFormats()))
	case info.Pair && !source.Pairs():
		return nil, badInput("the model reads pairs, so give --text twice")
	case !info.Pair && (source.Pairs() || len(f.text) > 1):
		return nil, badInput("the model reads single texts, so give one --text")
	}
	table := source.Table(name, label != "")
	if table.Format = dataset.Format(f.format); len(f.text) == 0 && f.layout == "" && len(info.Columns) > 0 {
		source.Text = info.Columns
		table.Columns = append(source.Table(name, label != "").Columns, table.Columns...)
	}
	return table, nil
}

// tableError says what to do about a missing column.
func tableError(err error, flags string) error {
	missing, ok := errors.AsType[*dataset.MissingColumnError](err)
	if !ok {
		return inputError{err}
	}
	// The usual remedy comes before any other advice.
	fault := strings.TrimSuffix(err.Error(), ". "+missing.Advice)
	return badInput("%s", strings.TrimSpace(fault+"\nName the right one with "+flags+"\n"+missing.Advice))
}

func openInput(name string) (*os.File, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, inputError{err}
	}
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return nil, errors.Join(badInput("%s is a folder", name), file.Close())
	}
	return file, nil
}
