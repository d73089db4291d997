// Package sheet keeps text from being taken for a formula by a spreadsheet.
package sheet

import (
	"regexp"
	"strings"
)

var number = regexp.MustCompile(`^\s*[+-]?[0-9.,]*[0-9]([eE][+-]?[0-9]+)?%?\s*$`)

func formula(text string) bool {
	return strings.IndexAny(strings.TrimSpace(text), "=+-@＝＋－＠") == 0 && !number.MatchString(text)
}

// Guard puts an apostrophe before a text that begins as a formula does.
func Guard(text string) string {
	if formula(strings.TrimLeft(text, "'")) {
		return "'" + text
	}
	return text
}

// Unguard undoes [Guard].
func Unguard(text string) string {
	if formula(strings.TrimLeft(text, "'")) {
		return strings.TrimPrefix(text, "'")
	}
	return text
}
