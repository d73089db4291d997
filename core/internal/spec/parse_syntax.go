package spec

// This file turns a spec's bytes into YAML nodes, or into an error with the line and the usual cause.

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// lineWithEnd matches one line, with any of the endings that the YAML library counts.
var lineWithEnd = regexp.MustCompile(`[^\r\n\x{85}\x{2028}\x{2029}]*(\r\n|[\r\n\x{85}\x{2028}\x{2029}]|$)`)

func splitLines(text string) []string { return lineWithEnd.FindAllString(text, -1) }

// decodeText reads the encoding that a byte order mark names, or else UTF-8.
func (l *layer) decodeText(data []byte) (string, error) {
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	if err == nil && utf8.ValidString(text) {
		return text, nil
	}
	bad := slices.IndexFunc(splitLines(text), func(line string) bool { return !utf8.ValidString(line) })
	return "", &Error{Where: l.where(max(bad, 0) + 1), Message: "this line is not UTF-8; save the file as UTF-8"}
}

// parseDocuments returns the root of each document that is not empty.
func parseDocuments(text string) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return roots, nil
		}
		if err != nil {
			return nil, err
		}
		if root := document.Content[0]; root.Tag != "!!null" {
			roots = append(roots, root)
		}
	}
}

var libraryPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

// syntaxError adds the line and the usual cause to an error of the YAML library. The library often names the line
// where the enclosing block begins, so this looks for the shortest prefix of the text that fails in the same way.
func (l *layer) syntaxError(text string, err error) error {
	lines := splitLines(text)
	bad := sort.Search(len(lines)-1, func(last int) bool {
		_, early := parseDocuments(strings.Join(lines[:last+1], ""))
		return early != nil && early.Error() == err.Error()
	})
	// YAML takes "key:" with a no-break space for text, and fails only at the next key.
	if first := slices.IndexFunc(lines[:bad], noBreakSpace.MatchString); first >= 0 {
		bad = first
	}
	problem := libraryPrefix.ReplaceAllString(err.Error(), "")
	return &Error{Where: l.where(bad + 1), Message: "not valid YAML: " + usualCause(problem, lines[bad])}
}

const (
	quoteWhole  = "put a whole text in quotes if it begins with a quotation mark or a bracket"
	indentAlike = "indent the line like the others of its level"
	quoteSigns  = "put a text in quotes if it begins with a sign such as *, &, @, %, >, | or -"
)

// syntaxCauses has advice for each of the library's errors, which are recognised by a part of their wording.
var syntaxCauses = []struct{ problem, advice string }{
	{"mapping values are not allowed", "put a text that holds a colon in quotes, and " + indentAlike},
	{"expected ':'", "a key needs a colon and a space after it, and a text that goes on must be indented"},
	{"expected key", quoteWhole + ", and " + indentAlike},
	{"expected '-'", quoteWhole + ", and " + indentAlike},
	{"expected ',' or", "close the bracket, and put a text in quotes if it holds a comma, a colon, ?, # or a bracket"},
	{"expected node content", "close the bracket, with one comma between entries and no dashes"},
	{"unexpected end of stream", "close the quotation mark"},
	{"escape", "put a text with a backslash in single quotes"},
	{"hexdecimal", "put a text with a backslash in single quotes"},
	{"control characters", "remove the invisible character, and save the file as UTF-8"},
	{"cannot start any token", quoteSigns},
	{"unknown anchor", quoteSigns},
	{"alphabetic or numeric", quoteSigns},
	{"comment or line break", quoteSigns},
	{"not allowed in this context", quoteSigns},
}

// lineCauses has the mistakes that show in the line itself, whatever error the library gives for them.
var lineCauses = []struct {
	line  *regexp.Regexp
	cause string
}{
	{regexp.MustCompile(`^[ -]*\t`), "this line has a tab; indent with spaces"},
	{noBreakSpace, noBreakCause},
	{regexp.MustCompile("^```"), "this line is a Markdown fence; remove it, and the one that closes it"},
}

// noBreakSpace matches U+00A0 where YAML needs an ordinary space: in the indentation, or after a key or a dash.
var noBreakSpace = regexp.MustCompile(`^[ -]*([\w.]+:)?\x{A0}`)

const noBreakCause = "this line has a no-break space, as text copied from a web page may; use ordinary spaces"

func usualCause(problem, line string) string {
	for _, c := range lineCauses {
		if c.line.MatchString(line) {
			return c.cause
		}
	}
	for _, cause := range syntaxCauses {
		if strings.Contains(problem, cause.problem) {
			return problem + "; " + cause.advice
		}
	}
	return problem
}
