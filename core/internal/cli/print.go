package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/mattn/go-isatty"

	"github.com/langkern/langkern/core/internal/report"
)

// printErr prints a message to standard error. Messages may quote a user's or a model's text, so control characters
// are made harmless first.
func (a *app) printErr(message string) {
	for line := range strings.SplitSeq(message, "\n") {
		_, _ = fmt.Fprintln(a.stderr, report.Printable(line))
	}
}

// printErrf is [app.printErr] with a format.
func (a *app) printErrf(format string, args ...any) {
	a.printErr(fmt.Sprintf(format, args...))
}

// printNotes prints things that the user should know. Each note is a sentence without its full stop.
func (a *app) printNotes(notes []string) {
	for _, note := range notes {
		a.printErrf("Note: %s.", note)
	}
}

// printf prints a command's result to standard output.
func (a *app) printf(format string, args ...any) error {
	_, err := fmt.Fprintf(a.stdout, format, args...)
	return err
}

// printJSON prints a command's result to standard output, as indented JSON.
func (a *app) printJSON(value any) error {
	encoder := json.NewEncoder(a.stdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// reportFormats returns the formats that [app.printReportTable] takes.
func reportFormats() []string {
	var names []string
	for _, format := range report.Formats() {
		names = append(names, format.Name)
	}
	return append(names, formatTable)
}

// printReportTable prints a table to standard output.
func (a *app) printReportTable(table report.Table, formatName string) error {
	for _, format := range report.Formats() {
		if format.Name == formatName {
			return a.printf("%s", format.Write(table))
		}
	}
	return a.printf("%s", table.Text())
}

// newTable returns a writer that aligns tab-separated cells on standard output. It prints nothing until it is flushed.
func (a *app) newTable() *tabwriter.Writer {
	const padding = 2
	return tabwriter.NewWriter(a.stdout, 0, 0, padding, ' ', 0)
}

// isTerminal reports whether a reader or a writer is a terminal.
func isTerminal(stream any) bool {
	file, isFile := stream.(*os.File)
	return isFile && isatty.IsTerminal(file.Fd())
}
