package spec

// This file writes the spec that langkern init gives a new user.

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/langkern/langkern/internal/dataset"
)

// Starter holds the few things that a new spec needs.
type Starter struct {
	Name, Description string
	Labels            []Label
	Pair              bool
	Eval, Unlabelled  *dataset.Source
	// Language is a code or an English name. It may be empty.
	Language string
}

// starterTemplate takes, in order: the name, the description, the line for the language, the line for pairs, the
// labels' lines, the lines for unlabelled and for eval, the first label, and an example of a seed.
const starterTemplate = `name: %s

task:
  # A language model writes examples from this and the labels, so say what the texts are and who writes them.
  description: %s
  # The language of your texts. Any but English makes the default embedder a multilingual one.
  %s
%s  # Where a name says little, explain it: {name: NAME, description: "WHAT SUCH A TEXT IS ABOUT"}
  labels:
%s  # The texts that you want sorted. The classifier is much better if it can learn from them. No label is read.
  %s
  # Labelled rows to score the classifier on. It never learns from them.
  %s

# Examples of your own join those that the model writes.
# seeds:
#   texts:
#     %s: [%s]

# Every other choice comes from stacks/local. To see them all: langkern validate THIS_FILE --print
`

// YAML returns a short spec with comments, which has passed the checks of [Load].
func (s Starter) YAML() ([]byte, error) {
	if !utf8.ValidString(fmt.Sprint(s)) {
		return nil, errors.New("the description and the labels must be UTF-8")
	}
	if len(s.Labels) < 2 {
		return nil, errors.New("give at least two labels, with commas between them")
	}
	text := s.fillTemplate()
	if len(text) > maxFileBytes {
		return nil, errLargeSpec
	}

	_, err := loadText(text, "", nil)
	if specErr, ok := errors.AsType[*Error](err); ok {
		// There is no file yet, so the line would mean nothing to the user.
		return nil, errors.New(specErr.Key + ": " + specErr.Message)
	}
	return []byte(text), err
}

func (s Starter) fillTemplate() string {
	pairLine := ""
	if s.Pair {
		pairLine = "  pair: true\n"
	}
	example := "A real example."
	if s.Pair || (s.Eval != nil && s.Eval.Pairs()) || (s.Unlabelled != nil && s.Unlabelled.Pairs()) {
		example = "[A first text., A second text.]"
	}
	name := yamlScalar(s.Name)
	description := yamlScalar(strings.TrimSpace(s.Description))
	firstLabel := yamlScalar(s.Labels[0].Name)
	return fmt.Sprintf(starterTemplate,
		name, description, s.languageLine(), pairLine, s.labelLines(),
		s.unlabelledLine(), s.evalLine(), firstLabel, example)
}

// languageLine returns task.language, or an example of it as a comment.
func (s Starter) languageLine() string {
	if written := strings.TrimSpace(s.Language); written != "" {
		return "language: " + yamlScalar(written)
	}
	return "# language: Spanish"
}

func (s Starter) labelLines() string {
	var lines strings.Builder
	for _, label := range s.Labels {
		name := yamlScalar(label.Name)
		if label.Description == "" {
			fmt.Fprintf(&lines, "    - %s\n", name)
		} else {
			fmt.Fprintf(&lines, "    - {name: %s, description: %s}\n", name, yamlScalar(label.Description))
		}
	}
	return lines.String()
}

// evalLine returns task.eval, or an example of it as a comment.
func (s Starter) evalLine() string {
	if s.Eval == nil && s.Pair {
		return "# eval: {file: checked.csv, text: [text, text2], label: label}"
	}
	if s.Eval == nil {
		return "# eval: {file: checked.csv, text: [text], label: label}"
	}
	return "eval: " + sourceYAML(s.Eval, true)
}

// unlabelledLine returns task.unlabelled, or an example of it as a comment.
func (s Starter) unlabelledLine() string {
	switch {
	case s.Unlabelled != nil:
		return "unlabelled: " + sourceYAML(s.Unlabelled, false)
	case s.Pair:
		return "# unlabelled: {file: inbox.csv, text: [text, text2]}"
	}
	return "# unlabelled: {file: inbox.csv, text: [text]}"
}

// sourceYAML returns a source as a mapping on one line.
func sourceYAML(source *dataset.Source, labelled bool) string {
	var columns []string
	for _, column := range source.Table(source.File, true).Columns[0] {
		columns = append(columns, yamlScalar(column))
	}
	last := len(columns) - 1
	keys := []string{"file: " + yamlScalar(source.File), "text: [" + strings.Join(columns[:last], ", ") + "]"}
	if labelled {
		keys = append(keys, "label: "+columns[last])
	}
	addIfSet := func(key, value string) {
		if value != "" {
			keys = append(keys, key+": "+yamlScalar(value))
		}
	}
	addIfSet("sheet", source.Sheet)
	addIfSet("encoding", source.Encoding)
	addIfSet("delimiter", source.Delimiter)
	if source.HeaderRow != nil {
		keys = append(keys, fmt.Sprint("header_row: ", *source.HeaderRow))
	}
	return "{" + strings.Join(keys, ", ") + "}"
}

// plainText matches a text that has none of YAML's special characters.
var plainText = regexp.MustCompile(`^\pL([\pL\pN_ ./-]*[\pL\pN_.])?$`)

// yamlScalar writes a text so that any reader of YAML, in any context, reads back the same text.
func yamlScalar(text string) string {
	encoded, _ := yaml.Marshal(text) // The library quotes a word that has another meaning, such as no.
	if plainText.MatchString(text) && string(encoded) == text+"\n" {
		return text
	}
	return strconv.Quote(text) // YAML has all of Go's escapes.
}
