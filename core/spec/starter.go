package spec

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/langkern/langkern/core/dataset"
)

// Starter is the little that a new spec needs.
type Starter struct {
	Name, Description string
	Labels            []Label
	Pair              bool
	Eval              *dataset.Source
}

var plainText = regexp.MustCompile(`^\pL([\pL\pN_ ./-]*[\pL\pN_.])?$`)

// scalar writes a text so that any reader of YAML, in any place, takes it as typed.
func scalar(text string) string {
	if written, _ := yaml.Marshal(text); plainText.MatchString(text) && string(written) == text+"\n" {
		return text
	}
	return strconv.Quote(text) // YAML has all of Go's escapes
}

// YAML returns a short spec with comments, which has passed the checks of [Load].
func (s Starter) YAML() ([]byte, error) {
	var out strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&out, format+"\n", args...) }
	if !utf8.ValidString(fmt.Sprint(s)) {
		return nil, errors.New("the description and the labels must be UTF-8")
	} else if len(s.Labels) < 2 {
		return nil, errors.New("give at least two labels, with commas between them")
	}
	line("name: %s\n\ntask:", scalar(s.Name))
	line("  # A language model writes examples from this and the labels, so say what the texts are and who writes them.")
	line("  description: %s", scalar(strings.TrimSpace(s.Description)))
	if s.Pair {
		line("  pair: true")
	}
	line("  # Where a name says little, explain it: {name: NAME, description: \"WHAT SUCH A TEXT IS ABOUT\"}")
	line("  labels:")
	for _, l := range s.Labels {
		if l.Description == "" {
			line("    - %s", scalar(l.Name))
		} else {
			line("    - {name: %s, description: %s}", scalar(l.Name), scalar(l.Description))
		}
	}
	line("  # Labelled rows to score the classifier on. It never learns from them.")
	if s.Eval == nil {
		line("  # eval: {file: checked.csv, text: [%s], label: label}", map[bool]string{true: "text, text2", false: "text"}[s.Pair])
	} else {
		var columns []string
		for _, column := range s.Eval.Table(s.Eval.File, true).Columns[0] {
			columns = append(columns, scalar(column))
		}
		last := len(columns) - 1
		line("  eval: {file: %s, text: [%s], label: %s%s}",
			scalar(s.Eval.File), strings.Join(columns[:last], ", "), columns[last], readingKeys(*s.Eval))
	}
	example := map[bool]string{true: "[A first text., A second text.]", false: "A real example."}[s.Pair || (s.Eval != nil && s.Eval.Pairs())]
	line("\n# Examples of your own join those that the model writes.\n# seeds:\n#   texts:\n#     %s: [%s]", scalar(s.Labels[0].Name), example)
	line("\n# Every other choice comes from stacks/local. To see them all: langkern validate THIS_FILE --print")

	if out.Len() > maxFileBytes {
		return nil, fmt.Errorf("a spec may have at most %d MB", maxFileBytes>>20)
	}
	l, err := parseFile("", ".", []byte(out.String()))
	if err == nil {
		c := newComposer()
		c.layers = []*layer{l}
		_, err = c.finish("", nil, Spec{})
	}
	if fault, ok := errors.AsType[*Error](err); ok {
		return nil, errors.New(fault.Key + ": " + fault.Message)
	}
	return []byte(out.String()), err
}

// readingKeys returns the keys that say how a file is read, each after a comma.
func readingKeys(source dataset.Source) (keys string) {
	all := [][2]string{{"sheet", source.Sheet}, {"encoding", source.Encoding}, {"delimiter", source.Delimiter}}
	for _, key := range all {
		if key[1] != "" {
			keys += fmt.Sprintf(", %s: %s", key[0], scalar(key[1]))
		}
	}
	if source.HeaderRow != nil {
		keys += fmt.Sprint(", header_row: ", *source.HeaderRow)
	}
	return keys
}
