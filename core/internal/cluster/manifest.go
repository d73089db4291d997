package cluster

// This file has the form in which a sweep travels to the workers.

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/langkern/langkern/core/internal/runner"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/dataset"
)

// manifestFormat is the version of manifests, and of the inputs that they name.
const manifestFormat = 1

// manifest is a sweep as workers get it.
type manifest struct {
	Format int `json:"format"`
	// Summary is as in [runner.Sweep], and Jobs has an entry for each of its runs.
	Summary  store.Summary   `json:"summary"`
	Jobs     []runner.Job    `json:"jobs"`
	Budget   spec.Budget     `json:"budget"`
	Variants []packedVariant `json:"variants"`
	// Force lets the report replace files that the user has edited.
	Force bool `json:"force,omitempty"`
}

// packedVariant is a variant's resolved spec, with the checksums of the inputs that it reads.
type packedVariant struct {
	// Spec is YAML.
	Spec string `json:"spec"`
	// Data has the data sets, by their keys in the spec.
	Data map[string]string `json:"data,omitempty"`
	// Files has the files that components name, by their paths on the submitting machine.
	Files map[string]string `json:"files,omitempty"`
}

// packedData is the stored form of a [dataset.Data]. It has only the rows that the spec chose.
type packedData struct {
	Name    string      `json:"name"`
	SHA256  string      `json:"sha256"`
	Columns []string    `json:"columns"`
	Notes   []string    `json:"notes"`
	Texts   [][2]string `json:"texts"`
	Labels  []int       `json:"labels"`
	Values  []float64   `json:"values"`
}

func packData(data *dataset.Data) packedData {
	packed := packedData{
		Name:    data.Name,
		SHA256:  data.SHA256,
		Columns: data.Columns,
		Notes:   data.Notes,
		Labels:  data.Labels,
		Values:  data.Values,
	}
	for _, item := range data.Items {
		packed.Texts = append(packed.Texts, [2]string{item.Text, item.Text2})
	}
	return packed
}

func (p packedData) unpack() *dataset.Data {
	data := &dataset.Data{
		Name:    p.Name,
		SHA256:  p.SHA256,
		Columns: p.Columns,
		Notes:   p.Notes,
		Labels:  p.Labels,
		Values:  p.Values,
	}
	for _, texts := range p.Texts {
		data.Items = append(data.Items, contract.Item{Text: texts[0], Text2: texts[1]})
	}
	return data
}

// writeManifest writes a sweep and all that it reads to the result folder, and returns the manifest's checksum.
func writeManifest(ctx context.Context, sweep *runner.Sweep, summary store.Summary, options Options) (string, error) {
	m := manifest{
		Format:  manifestFormat,
		Summary: summary,
		Jobs:    sweep.Jobs,
		Budget:  options.Budget,
		Force:   options.Force,
	}
	p := packer{folder: options.Folder, dataSums: map[*dataset.Data]string{}, fileSums: map[string]string{}}
	for i := range sweep.Summary.Variants {
		plan, err := sweep.Plan(ctx, i)
		if err != nil {
			return "", err
		}
		variant, err := p.packVariant(plan)
		if err != nil {
			return "", err
		}
		m.Variants = append(m.Variants, variant)
	}
	return writeJSONInput(options.Folder, "the sweep", m)
}

// packer writes the inputs of a sweep's variants. An input that several of them share is written only once.
type packer struct {
	folder   store.Folder
	dataSums map[*dataset.Data]string
	fileSums map[string]string
}

func (p packer) packVariant(plan *runner.Plan) (packedVariant, error) {
	text, err := plan.Spec.YAML()
	if err != nil {
		return packedVariant{}, err
	}
	variant := packedVariant{Spec: string(text), Data: map[string]string{}, Files: map[string]string{}}

	for key, data := range plan.Data {
		if p.dataSums[data] == "" {
			p.dataSums[data], err = writeJSONInput(p.folder, data.Name, packData(data))
			if err != nil {
				return packedVariant{}, err
			}
		}
		variant.Data[key] = p.dataSums[data]
	}
	for _, path := range runner.Files(plan.Spec) {
		if p.fileSums[path] == "" {
			p.fileSums[path], err = writeFileInput(p.folder, path)
			if err != nil {
				return packedVariant{}, err
			}
		}
		variant.Files[path] = p.fileSums[path]
	}
	return variant, nil
}

func readManifest(folder store.Folder, sum string) (*manifest, error) {
	content, err := readInput(folder, sum)
	if err != nil {
		return nil, err
	}
	path := folder.Path(inputName(sum))

	// A newer manifest may not fit our struct at all, so its format is read by itself first.
	var header struct{ Format int }
	_ = json.Unmarshal(content, &header) // Bad JSON is reported below.
	if header.Format > manifestFormat {
		return nil, &store.NewerError{Path: path, Format: header.Format, Ours: manifestFormat}
	}

	var m manifest
	if err := json.Unmarshal(content, &m); err != nil {
		return nil, fmt.Errorf("%s %w: %w", path, store.ErrDamaged, err)
	}
	if err := m.Summary.Check(); err != nil {
		return nil, fmt.Errorf("%s %w: %w", path, store.ErrDamaged, err)
	}
	return &m, nil
}
