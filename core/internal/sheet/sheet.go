// Package sheet writes tables for other programs. It makes Excel workbooks (workbook.go) and Parquet files
// (parquet.go), and keeps a spreadsheet from running a text in a CSV file as a formula (this file).
package sheet

import (
	"regexp"
	"strings"
)

// formulaStarts are the characters that begin a formula, with their full-width forms.
const formulaStarts = "=+-@＝＋－＠"

// number matches texts such as "-1.5" and "+20%", which begin like a formula but are harmless.
var number = regexp.MustCompile(`^\s*[+-]?[0-9.,]*[0-9]([eE][+-]?[0-9]+)?%?\s*$`)

// needsGuard looks past leading apostrophes. So "'=x" gets a second one, and [Unguard] can tell it from a guarded "=x".
func needsGuard(text string) bool {
	text = strings.TrimLeft(text, "'")
	return strings.IndexAny(strings.TrimSpace(text), formulaStarts) == 0 && !number.MatchString(text)
}

// Guard puts an apostrophe before a text that begins like a formula, so "=1+2" becomes "'=1+2".
func Guard(text string) string {
	if needsGuard(text) {
		return "'" + text
	}
	return text
}

// Unguard undoes [Guard].
func Unguard(text string) string {
	if needsGuard(text) {
		return strings.TrimPrefix(text, "'")
	}
	return text
}

// UnguardAll undoes [Guard] in each of a row's cells.
func UnguardAll(cells []string) {
	for i, text := range cells {
		cells[i] = Unguard(text)
	}
}
