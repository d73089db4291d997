package cluster

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/langkern/langkern/core/dataset"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/runner"
	"github.com/langkern/langkern/core/spec"
	"github.com/langkern/langkern/internal/checksum"
)

const (
	// manifestFormat is the version of manifests, and of the inputs that they name.
	manifestFormat = 1
	// inputsDir has gzipped files, each named by the checksum of its content.
	inputsDir = "inputs"
	// maxInputBytes bounds one of them, unpacked.
	maxInputBytes = 1 << 30
)

// manifest is a sweep as workers get it.
type manifest struct {
	Format int `json:"format"`
	// Summary is as in [runner.Sweep], and Jobs has an entry for each of its runs.
	Summary  result.Summary `json:"summary"`
	Jobs     []runner.Job   `json:"jobs"`
	Budget   spec.Budget    `json:"budget"`
	Variants []parcel       `json:"variants"`
	// Force lets the report replace files that the user has edited.
	Force bool `json:"force,omitempty"`
}

// parcel is a variant's resolved spec, with the checksums of its rows by their keys, and of its
// components' files by their paths.
type parcel struct {
	Spec  string            `json:"spec"`
	Data  map[string]string `json:"data,omitempty"`
	Files map[string]string `json:"files,omitempty"`
}

// rows are a [dataset.Data]. Only those that the spec chose travel.
type rows struct {
	Name    string      `json:"name"`
	SHA256  string      `json:"sha256"`
	Columns []string    `json:"columns"`
	Notes   []string    `json:"notes"`
	Texts   [][2]string `json:"texts"`
	Labels  []int       `json:"labels"`
	Values  []float64   `json:"values"`
}

func rowsOf(d *dataset.Data) rows {
	r := rows{Name: d.Name, SHA256: d.SHA256, Columns: d.Columns, Notes: d.Notes, Labels: d.Labels, Values: d.Values}
	for _, item := range d.Items {
		r.Texts = append(r.Texts, [2]string{item.Text, item.Text2})
	}
	return r
}

func (r rows) data() *dataset.Data {
	d := &dataset.Data{Name: r.Name, SHA256: r.SHA256, Columns: r.Columns, Notes: r.Notes, Labels: r.Labels, Values: r.Values}
	for _, texts := range r.Texts {
		d.Items = append(d.Items, plugin.Item{Text: texts[0], Text2: texts[1]})
	}
	return d
}

// pack writes a sweep and all that it reads to a folder, and returns the manifest's checksum.
func pack(ctx context.Context, s *runner.Sweep, summary result.Summary, o Options) (string, error) {
	out := o.Folder
	m := manifest{Format: manifestFormat, Summary: summary, Jobs: s.Jobs, Budget: o.Budget, Force: o.Force}
	packedData, packedFiles := map[*dataset.Data]string{}, map[string]string{}
	for i := range s.Summary.Variants {
		plan, err := s.Plan(ctx, i)
		if err != nil {
			return "", err
		}
		text, err := plan.Spec.YAML()
		p := parcel{Spec: string(text), Data: map[string]string{}, Files: map[string]string{}}
		for key, data := range plan.Data {
			if packedData[data] == "" && err == nil {
				packedData[data], err = putJSON(out, data.Name, rowsOf(data))
			}
			p.Data[key] = packedData[data]
		}
		for _, path := range runner.Files(plan.Spec) {
			if packedFiles[path] == "" && err == nil {
				packedFiles[path], err = putFile(out, path)
			}
			p.Files[path] = packedFiles[path]
		}
		if m.Variants = append(m.Variants, p); err != nil {
			return "", err
		}
	}
	return putJSON(out, "the sweep", m)
}

func inputName(sum string) string { return inputsDir + "/" + sum + ".gz" }

func tooLarge(what string) error {
	return &result.FolderError{Err: fmt.Errorf("%s has over %d MB, which is the most that is sent to workers", what, maxInputBytes>>20)}
}

func putFile(out result.Folder, path string) (string, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxInputBytes {
		return "", tooLarge(path)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	return put(out, content)
}

func putJSON(out result.Folder, what string, v any) (string, error) {
	content, err := json.Marshal(v)
	if err != nil {
		return "", err
	} else if len(content) > maxInputBytes {
		return "", tooLarge(what)
	}
	return put(out, content)
}

// put writes even a file that is there, which mends one that was damaged.
func put(out result.Folder, content []byte) (string, error) {
	sum := checksum.Of(content)
	return sum, out.Write(inputName(sum), func(w io.Writer) error {
		packer := gzip.NewWriter(w)
		_, err := packer.Write(content)
		return errors.Join(err, packer.Close())
	})
}

func get(out result.Folder, sum string) ([]byte, error) {
	packed, err := out.ReadFile(inputName(sum))
	if err != nil {
		return nil, err
	}
	var content []byte
	if unpacker, err := gzip.NewReader(bytes.NewReader(packed)); err == nil {
		content, _ = io.ReadAll(io.LimitReader(unpacker, maxInputBytes)) // the checksum tells
	}
	if checksum.Of(content) != sum {
		return nil, fmt.Errorf("%s %w", out.Path(inputName(sum)), result.ErrDamaged)
	}
	return content, nil
}

func readManifest(out result.Folder, sum string) (*manifest, error) {
	content, err := get(out, sum)
	if err != nil {
		return nil, err
	}
	var head struct{ Format int }
	if _ = json.Unmarshal(content, &head); head.Format > manifestFormat {
		return nil, &result.NewerError{Path: out.Path(inputName(sum)), Format: head.Format, Ours: manifestFormat}
	}
	m := new(manifest)
	if err = json.Unmarshal(content, m); err == nil {
		err = m.Summary.Check()
	}
	if err != nil {
		return nil, fmt.Errorf("%s %w: %w", out.Path(inputName(sum)), result.ErrDamaged, err)
	}
	return m, nil
}
