package cli

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mattn/go-isatty"
	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/dataset"
	"github.com/langkern/langkern/core/spec"
	"github.com/langkern/langkern/internal/sheet"
)

const (
	formatCSV   = "csv"
	formatJSONL = "jsonl"
	formatTable = "table"
)

// outputFlags say where rows go, and in what form.
type outputFlags struct {
	path, format string
	verbatim     bool
	force        bool
	// file is set by check, if there is a path.
	file output
}

func (f *outputFlags) register(cmd *cobra.Command, fallback string) {
	cmd.Flags().StringVar(&f.path, "out", "", "write to `FILE`, which appears whole or not at all")
	cmd.Flags().StringVar(&f.format, "format", "", "csv, jsonl or table (default: as --out ends; or "+fallback+")")
	cmd.Flags().BoolVar(&f.verbatim, "verbatim", false, "in csv, put no apostrophe before a text that a spreadsheet would take for a formula")
	forceFlag(cmd, &f.force)
	offer(cmd, "format", formatCSV, formatJSONL, formatTable)
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && isatty.IsTerminal(file.Fd())
}

// check chooses the format where the destination does, and keeps the command's inputs from being replaced.
func (f *outputFlags) check(a *app, inputs ...string) error {
	if formats := []string{formatCSV, formatJSONL, formatTable}; f.format != "" && !slices.Contains(formats, f.format) {
		return badInput("unknown --format %q; %s", f.format, spec.Choices(f.format, formats))
	}
	err := a.checkStdout(inputs...)
	if err == nil && f.path != "" {
		f.file, err = a.newOutput(f.path, f.force, inputs...)
	}
	switch extension := strings.ToLower(filepath.Ext(f.path)); {
	case err != nil:
		return err
	case f.format != "":
	case extension == ".csv" || extension == ".jsonl":
		f.format = extension[1:]
	case f.path != "":
		return badInput("--out must end in .csv or .jsonl, unless --format is given")
	case isTerminal(a.stdout):
		f.format = formatTable
	}
	return nil
}

// write has fill write to the file, or else to standard output.
func (f outputFlags) write(stdout io.Writer, fill func(io.Writer) error) error {
	if f.path == "" {
		return fill(stdout)
	}
	return f.file.write(fill)
}

// field is a column's name, and a [dataset.Cell] or any value that JSON takes.
type field struct {
	name  string
	value any
}

// rowWriter writes rows of fields as CSV or JSON Lines.
type rowWriter struct {
	*bufio.Writer
	format   string
	verbatim bool
	csv      *csv.Writer
	// header is that of a CSV, once it is written.
	header []string
	// guarded counts the cells that got an apostrophe.
	guarded int
}

func (f outputFlags) writer(w io.Writer, preferJSON bool) *rowWriter {
	out := &rowWriter{Writer: bufio.NewWriter(w), format: f.format, verbatim: f.verbatim}
	if out.csv = csv.NewWriter(out.Writer); out.format == "" {
		out.format = map[bool]string{true: formatJSONL, false: formatCSV}[preferJSON]
	}
	return out
}

func (w *rowWriter) flush() error {
	w.csv.Flush()
	return w.Flush()
}

func encode(value any) ([]byte, error) {
	if cell, ok := value.(dataset.Cell); ok && cell.JSON != nil {
		return cell.JSON, nil
	} else if ok {
		value = cell.Text
	}
	var out bytes.Buffer
	e := json.NewEncoder(&out)
	e.SetEscapeHTML(false)
	err := e.Encode(value)
	return bytes.TrimSpace(out.Bytes()), err
}

func (w *rowWriter) guard(text string) string {
	if w.verbatim {
		return text
	}
	safe := sheet.Guard(text)
	if safe != text {
		w.guarded++
	}
	return safe
}

// guardedCells returns a line that counts the cells which were changed, or nothing.
func guardedCells(count int) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprintf("\nCells that a spreadsheet would take for formulas, and that got an apostrophe: %d; "+
		"--verbatim leaves them as they are.", count)
}

// heading writes a CSV's header, once.
func (w *rowWriter) heading(fields []field) error {
	if w.format != formatCSV || w.header != nil {
		return nil
	}
	var cells []string
	for _, f := range fields {
		w.header, cells = append(w.header, f.name), append(cells, w.guard(f.name))
	}
	return w.csv.Write(cells)
}

func (w *rowWriter) row(fields []field) error {
	if w.format == formatJSONL {
		return w.object(fields)
	}
	if err := w.heading(fields); err != nil {
		return err
	}
	cells := make([]string, len(w.header))
	for i, f := range fields {
		if i >= len(w.header) || w.header[i] != f.name {
			if i = slices.Index(w.header, f.name); i < 0 {
				return badInput("the column %q is not in the first row, so csv has no place for it; use --format jsonl", f.name)
			}
		}
		switch v := f.value.(type) {
		case nil:
		case string:
			cells[i] = w.guard(v)
		case dataset.Cell:
			cells[i] = w.guard(v.Text)
		default:
			data, err := encode(v)
			if cells[i] = string(data); err != nil {
				return err
			}
		}
	}
	return w.csv.Write(cells)
}

// object numbers a name that a header repeats, since a reader would keep only one of its values.
func (w *rowWriter) object(fields []field) error {
	members, seen := make([][]byte, len(fields)), map[string]int{}
	for i, f := range fields {
		if seen[f.name]++; seen[f.name] > 1 {
			f.name = fmt.Sprintf("%s_%d", f.name, seen[f.name])
		}
		name, _ := encode(f.name) // a string always encodes
		value, err := encode(f.value)
		if members[i] = slices.Concat(name, []byte(":"), value); err != nil {
			return err
		}
	}
	_, err := fmt.Fprintf(w, "{%s}\n", bytes.Join(members, []byte(",")))
	return err
}
