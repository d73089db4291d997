package cli

// This file has the flags that say how a file of texts is read.

import (
	"errors"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/internal/dataset"
)

// inputFlags say how a file of texts is read.
type inputFlags struct {
	textColumns []string
	format      string
	sheet       string
	// layout is the name of a known data set. Only predict has a flag for it.
	layout  string
	options dataset.Options
}

func (f *inputFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.textColumns, "text", nil,
		"the `COLUMN` of the texts; twice for pairs (default: that of the run's own data, or text)")
	flags.StringVar(&f.format, "input", "", "read the input as this `FORMAT`: "+
		"csv, tsv, json, jsonl, parquet, xlsx or lines (default: by its name, or its content)")
	completeFlagFrom(cmd, "input", inputFormats())
	flags.StringVar(&f.sheet, "sheet", "",
		"the `NAME` of a workbook's sheet, or of a list in a JSON file, if several have the columns")
	addTableFlags(cmd, &f.options)
}

// addTableFlags adds the flags that every command which reads a table has.
func addTableFlags(cmd *cobra.Command, options *dataset.Options) {
	flags := cmd.Flags()
	flags.StringVar(&options.Encoding, "encoding", "",
		"the `NAME` of the text's encoding, such as windows-1252 (default UTF-8)")
	flags.StringVar(&options.Delimiter, "delimiter", "",
		"the `CHARACTER` between cells, or tab (default: that of the header)")
	setHeaderRow := func(text string) error {
		row, err := strconv.Atoi(text)
		options.HeaderRow = &row
		return err
	}
	flags.Func("header-row", "the header is row `N`; with 0 there is none, and columns are named 1, 2 and so on",
		setHeaderRow)
}

// checkTableFlags checks the values of the flags from [addTableFlags].
func checkTableFlags(options dataset.Options) error {
	key, err := options.Check()
	if err != nil {
		flag := strings.ReplaceAll(key, "_", "-")
		return badInput("--%s: %v", flag, err)
	}
	return nil
}

// inputFormats returns the values of --input.
func inputFormats() []string {
	var names []string
	for _, format := range dataset.Formats() {
		names = append(names, string(format))
	}
	return names
}

// table returns a reader of a model's texts in the named file. It reads labels too, unless labelColumn is empty.
func (f inputFlags) table(name string, info classify.Info, labelColumn string) (*dataset.Table, error) {
	source := dataset.Source{
		File:   name,
		Text:   f.textColumns,
		Label:  labelColumn,
		Sheet:  f.sheet,
		Format: f.layout,
		Pair:   info.Pair,
	}
	source.Options = f.options
	if err := f.check(source); err != nil {
		return nil, err
	}

	labelled := labelColumn != ""
	table := source.Table(name, labelled)
	table.Format = dataset.Format(f.format)

	// If the user names no column, those of the run's own data are tried before the usual ones.
	if len(f.textColumns) == 0 && f.layout == "" && len(info.Columns) > 0 {
		source.Text = info.Columns
		runColumns := source.Table(name, labelled).Columns
		table.Columns = append(runColumns, table.Columns...)
	}
	return table, nil
}

// check returns an error if a flag has a wrong value, or if the flags give pairs to a model of single texts or the
// other way round.
func (f inputFlags) check(source dataset.Source) error {
	if err := checkTableFlags(f.options); err != nil {
		return err
	}
	if _, err := source.Check(); err != nil {
		return badInput("--layout: %v", err)
	}
	if f.format != "" {
		if err := checkChoice("input", f.format, inputFormats()); err != nil {
			return err
		}
	}

	modelReadsPairs := source.Pair
	if modelReadsPairs && !source.Pairs() {
		return badInput("the model reads pairs, so give --text twice")
	}
	if !modelReadsPairs && (source.Pairs() || len(f.textColumns) > 1) {
		return badInput("the model reads single texts, so give one --text")
	}
	return nil
}

// explainTableError makes an [inputError] of an error in reading a table. For a missing column, it names the flags
// that choose one, before any other advice.
func explainTableError(err error, columnFlags string) error {
	missing, isMissing := errors.AsType[*dataset.MissingColumnError](err)
	if !isMissing {
		return inputError{err}
	}
	problem := strings.TrimSuffix(err.Error(), ". "+missing.Advice)
	message := problem + "\nName the right one with " + columnFlags + "\n" + missing.Advice
	return badInput("%s", strings.TrimSpace(message))
}

// openInput opens a file that the user has named.
func openInput(name string) (*os.File, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, inputError{err}
	}
	if info, err := file.Stat(); err == nil && info.IsDir() {
		_ = file.Close()
		return nil, badInput("%s is a folder", name)
	}
	return file, nil
}
