package cli

// This file has the flags that say where a command's rows go, and in what format.

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
)

// The values of --format. A table is plain text for a terminal.
const (
	formatCSV     = "csv"
	formatJSON    = "json"
	formatJSONL   = "jsonl"
	formatTable   = "table"
	formatXLSX    = "xlsx"
	formatParquet = "parquet"
)

// rowFormats are the formats that predict, review and support can write.
var rowFormats = []string{formatCSV, formatJSONL, formatXLSX, formatParquet, formatTable}

// hasColumns reports whether all the rows of a format must have the same columns.
func hasColumns(format string) bool { return format == formatCSV || isBinary(format) }

func isBinary(format string) bool { return format == formatXLSX || format == formatParquet }

// outputFlags say where rows go, and in what format.
type outputFlags struct {
	path     string
	format   string
	verbatim bool
	force    bool
}

// addTo adds the flags to a command. For the help, defaultFormat describes the format of standard output.
func (f *outputFlags) addTo(cmd *cobra.Command, defaultFormat string) {
	flags := cmd.Flags()
	flags.StringVar(&f.path, "out", "", "write to `FILE`, which appears whole or not at all")
	flags.StringVar(&f.format, "format", "",
		"csv, jsonl, xlsx, parquet or table (default: as --out ends; or "+defaultFormat+")")
	completeFlagFrom(cmd, "format", rowFormats)
	flags.BoolVar(&f.verbatim, "verbatim", false,
		"in csv, put no apostrophe before a text that a spreadsheet would take for a formula")
	addForceFlag(cmd, &f.force)
}

// rowOutput is a destination for rows that has been checked.
type rowOutput struct {
	// format is empty if neither the flags nor the destination choose one. newWriter's default then applies.
	format   string
	verbatim bool
	// write has fill write to the file, or else to standard output.
	write func(fill func(io.Writer) error) error
}

// newRowOutput checks the flags, and that the destination is none of the command's inputs.
func (a *app) newRowOutput(flags outputFlags, inputs ...string) (rowOutput, error) {
	if flags.format != "" {
		if err := checkChoice("format", flags.format, rowFormats); err != nil {
			return rowOutput{}, err
		}
	}
	if err := a.checkStdout(inputs...); err != nil {
		return rowOutput{}, err
	}

	out := rowOutput{format: flags.format, verbatim: flags.verbatim}
	if flags.path == "" {
		if isBinary(out.format) && isTerminal(a.stdout) {
			return rowOutput{}, badInput("%s cannot be shown on a terminal; name a file with --out", out.format)
		}
		out.write = func(fill func(io.Writer) error) error { return fill(a.stdout) }
		if out.format == "" && isTerminal(a.stdout) {
			out.format = formatTable
		}
		return out, nil
	}

	file, err := a.newOutputFile(flags.path, flags.force, inputs...)
	if err != nil {
		return rowOutput{}, err
	}
	out.write = file.write
	if out.format == "" {
		out.format, err = formatOfPath(flags.path)
	}
	return out, err
}

func formatOfPath(path string) (string, error) {
	format := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
	if format != formatJSONL && !hasColumns(format) {
		return "", badInput("--out must end in .csv, .jsonl, .xlsx or .parquet, unless --format is given")
	}
	return format, nil
}

// writeAll writes a whole table, and tells the user of any cells that got an apostrophe. The default format is CSV.
func (a *app) writeAll(out rowOutput, fill func(*rowWriter) error) error {
	return out.write(func(w io.Writer) error {
		rows := out.newWriter(w, formatCSV)
		defer rows.close()
		if err := fill(rows); err != nil {
			return err
		}
		if rows.escaped > 0 {
			a.printErr(describeEscaped(rows.escaped))
		}
		return rows.finish()
	})
}

// newWriter returns a writer of rows, which must be closed. It uses defaultFormat if nothing else has chosen a format.
func (o rowOutput) newWriter(w io.Writer, defaultFormat string) *rowWriter {
	buffered := bufio.NewWriter(w)
	return &rowWriter{
		Writer:   buffered,
		csv:      csv.NewWriter(buffered),
		format:   cmp.Or(o.format, defaultFormat),
		verbatim: o.verbatim,
	}
}
