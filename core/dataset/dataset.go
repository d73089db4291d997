// Package dataset reads labelled texts from users' files and from GLUE.
package dataset

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/plugin"
)

// maxFileBytes bounds a file, which is read whole.
const maxFileBytes = 1 << 30

// Source is a spec's task.eval or task.train: a file, or a split of a known data set.
type Source struct {
	File    string   `json:"file,omitempty" jsonschema_extras:"$comment=file"`
	Text    []string `json:"text,omitempty"`
	Label   string   `json:"label,omitempty"`
	Dataset string   `json:"dataset,omitempty"`
	Split   string   `json:"split,omitempty"`
	// Limit keeps the first rows only.
	Limit int `json:"limit,omitempty" jsonschema:"minimum=0"`
}

// Check reports what is wrong with a source before it is read, and under which key.
func (s Source) Check() (key string, err error) {
	known, ok := glue[s.Dataset]
	switch {
	case (s.File == "") == (s.Dataset == ""):
		return "", errors.New("needs either file or dataset")
	case s.File != "" && s.Split != "":
		return "split", errors.New("goes with dataset, not with file")
	case len(s.Text) > 1:
		return "text", errors.New("names one column")
	case s.File != "":
		return "", nil
	case !ok:
		return "dataset", fmt.Errorf("unknown data set %q; the choices are %s", s.Dataset, strings.Join(slices.Sorted(maps.Keys(glue)), ", "))
	case known.splits[s.Split] == "":
		return "split", fmt.Errorf("must be one of %s", strings.Join(slices.Sorted(maps.Keys(known.splits)), ", "))
	case len(s.Text) > 0 || s.Label != "":
		return "", errors.New("text and label go with file, not with dataset")
	}
	return "", nil
}

// Data is labelled texts, in their file's order.
type Data struct {
	Items  []plugin.Item
	Labels []int
	// Name is the file that was read, and SHA256 its checksum.
	Name, SHA256 string
}

// Reader has what reading needs from outside.
type Reader struct {
	Open     func(name string) (fs.File, error)
	Getenv   func(string) string
	Progress func(plugin.Progress)
}

// Read reads a source that has passed [Source.Check].
func (r Reader) Read(ctx context.Context, s Source, labels *Labels) (*Data, error) {
	name, columns := s.File, []string{"text", cmp.Or(s.Label, "label")}
	if len(s.Text) > 0 {
		columns = append(slices.Clone(s.Text), columns[1])
	}
	known := glue[s.Dataset]
	var published string
	if s.Dataset != "" {
		var err error
		if name, published, err = r.locate(ctx, known, s.Split); err != nil {
			return nil, err
		}
		columns = append(slices.Clone(known.text), "label")
	}
	content, err := r.readAll(name)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(content)
	data := &Data{Name: name, SHA256: hex.EncodeToString(sum[:])}
	if published != "" && published != data.SHA256 {
		return nil, fmt.Errorf("%s is not the published file: its SHA-256 is %s, not %s", name, data.SHA256, published)
	}

	rows, err := readTable(name, content, columns)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if s.Limit > 0 {
		rows = rows[:min(len(rows), s.Limit)]
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("%s has no rows", name)
	}
	for _, row := range rows {
		text, spelling := strings.TrimSpace(row.cells[0]), row.cells[len(columns)-1]
		label, err := labels.Index(spelling, known.names[spelling])
		if text == "" {
			err = fmt.Errorf("the column %s is empty", columns[0])
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", name, row.place, err)
		}
		data.Items, data.Labels = append(data.Items, plugin.Item{Text: text}), append(data.Labels, label)
	}
	return data, nil
}

func (r Reader) readAll(name string) ([]byte, error) {
	f, err := r.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	tooLarge := fmt.Errorf("%s is larger than the limit of %d MB", name, maxFileBytes>>20)
	if info, err := f.Stat(); err == nil && info.Size() > maxFileBytes {
		return nil, tooLarge
	}
	content, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	if len(content) > maxFileBytes {
		return nil, tooLarge
	}
	return content, err
}
