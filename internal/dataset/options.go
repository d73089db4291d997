package dataset

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// Format is a kind of file.
type Format string

// These are the formats. CSV may have any usual separator. Lines has a text on each line, and no header.
const (
	CSV       Format = "csv"
	TSV       Format = "tsv"
	JSON      Format = "json"
	JSONLines Format = "jsonl"
	Parquet   Format = "parquet"
	XLSX      Format = "xlsx"
	Lines     Format = "lines"
	// fastText is known only by its content.
	fastText Format = "fasttext"
)

// Formats lists the formats that a user can name.
func Formats() []Format { return []Format{CSV, TSV, JSON, JSONLines, Parquet, XLSX, Lines} }

var extensions = map[string]Format{
	".csv": CSV, ".tsv": TSV, ".tab": TSV, ".json": JSON, ".jsonl": JSONLines, ".ndjson": JSONLines,
	".parquet": Parquet, ".xlsx": XLSX, ".xlsm": XLSX,
}

// formatOfName returns the format that a file's extension stands for, or "".
func formatOfName(name string) Format {
	name = strings.ToLower(name)
	name = strings.TrimSuffix(name, ".gz")
	name = strings.TrimSuffix(name, ".bz2")
	return extensions[filepath.Ext(name)]
}

// Options say how to read a file that could be read in more than one way.
type Options struct {
	// Encoding is that of text with no byte order mark. By default it is UTF-8.
	Encoding string `json:"encoding,omitempty"`
	// Delimiter is one character, or tab.
	Delimiter string `json:"delimiter,omitempty"`
	// HeaderRow counts from 1. With 0 there is no header, and columns are named by their positions from 1.
	HeaderRow *int `json:"header_row,omitempty" jsonschema:"minimum=0,maximum=100000"`
}

// Check reports an option that no file could be read with, and its key.
func (o Options) Check() (key string, _ error) {
	if _, err := encodingNamed(o.Encoding); err != nil {
		return "encoding", err
	}
	if _, err := o.separator(); err != nil {
		return "delimiter", err
	}
	if o.HeaderRow != nil && (*o.HeaderRow < 0 || *o.HeaderRow > 100_000) {
		return "header_row", errors.New("must be from 1 to 100000, or 0 for a table with no header")
	}
	return "", nil
}

// separator returns the character that Delimiter names, or 0 if it is empty.
func (o Options) separator() (rune, error) {
	switch o.Delimiter {
	case "":
		return 0, nil
	case "tab", `\t`:
		return '\t', nil
	}
	characters := []rune(o.Delimiter)
	if len(characters) > 1 || strings.ContainsAny(o.Delimiter, "\"\r\n\x00\uFFFD") {
		return 0, fmt.Errorf("must be one character such as ; or the word tab, not %q", o.Delimiter)
	}
	return characters[0], nil
}

func (o Options) hasNoHeader() bool { return o.HeaderRow != nil && *o.HeaderRow == 0 }
