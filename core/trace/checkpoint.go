package trace

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"io/fs"

	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/machine"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/svg"
)

// CheckpointFormat is the version of the checkpoints that this build writes. Version 1 has its fits as
// plain JSON, where version 2 packs them.
const CheckpointFormat = 2

// Checkpoint is a run between two steps. It holds every vector and weight exactly, so going on from
// it repeats no call. It is stored as a zip file, whose checksums cover each byte that is read.
type Checkpoint struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
	// Revisions are those of a finished run.
	Revisions map[string]string `json:"revisions"`
	Tally

	Features []machine.SavedBlock `json:"features"`
	Width    int                  `json:"width"`
	// Points are in the order they were placed, so the seeds' come first.
	Points []SavedPoint           `json:"points"`
	Seeds  []machine.SavedExample `json:"seeds"`
	Drawn  []int                  `json:"drawn"`

	Steps  int          `json:"steps"`
	Chains []SavedChain `json:"chains"`
	Ahead  []SavedDraw  `json:"ahead"`
	Trace  []Proposal   `json:"-"`
}

// Tally is what a run has counted and noted so far.
type Tally struct {
	Seconds        float64    `json:"seconds"`
	Usage          host.Usage `json:"usage"`
	Notes          []string   `json:"notes"`
	LabelledRows   int        `json:"labelled_rows"`
	UnlabelledRows int        `json:"unlabelled_rows"`
	Truncated      int        `json:"truncated"`
	SharedTexts    int        `json:"shared_texts,omitempty"`
	// UnreadableSeeds counts the seeds that an embedder could mostly not read.
	UnreadableSeeds int `json:"unreadable_seeds,omitempty"`
}

// SavedPoint is a text with its features.
type SavedPoint struct {
	ID     int       `json:"id"`
	Text   string    `json:"text"`
	Text2  string    `json:"text2,omitempty"`
	Vector []float32 `json:"-"`
}

// SavedChain is one chain. Its examples are those of its fit.
type SavedChain struct {
	Fit       machine.SavedFit `json:"fit"`
	Reference machine.SavedFit `json:"reference"`
	Current   []int            `json:"current"`
	Calm      int              `json:"calm"`
}

// SavedDraw is a proposal that was drawn for a later step.
type SavedDraw struct {
	Step      int              `json:"step"`
	Move      svg.Move         `json:"move"`
	Candidate plugin.Candidate `json:"candidate"`
	Point     *int             `json:"point"`
}

const (
	stateEntry   = "state.json"
	vectorsEntry = "vectors.float32"
	traceEntry   = "trace.parquet"
)

// Encode writes the checkpoint.
func (c *Checkpoint) Encode(out io.Writer) error {
	archive := zip.NewWriter(out)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	add := func(name string, fill func(io.Writer) error) error {
		w, err := archive.Create(name)
		if err != nil {
			return err
		}
		return fill(w)
	}
	return errors.Join(
		add(stateEntry, func(w io.Writer) error { return json.NewEncoder(w).Encode(c) }),
		add(vectorsEntry, func(w io.Writer) (err error) {
			for i := 0; i < len(c.Points) && err == nil; i++ {
				err = binary.Write(w, binary.LittleEndian, c.Points[i].Vector)
			}
			return err
		}),
		add(traceEntry, func(w io.Writer) error { return Encode(w, c.Trace) }),
		archive.Close())
}

// DecodeCheckpoint reads what Encode wrote. Of a newer format it returns only that, with no error.
func DecodeCheckpoint(data []byte) (*Checkpoint, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	state, err := fs.ReadFile(archive, stateEntry)
	var head struct{ Format int }
	if err == nil {
		err = json.Unmarshal(state, &head)
	}
	c := &Checkpoint{Format: head.Format}
	if err != nil || c.Format > CheckpointFormat {
		return c, err
	}
	vectors, unread := fs.ReadFile(archive, vectorsEntry)
	rows, other := fs.ReadFile(archive, traceEntry)
	if err := errors.Join(unread, other, json.Unmarshal(state, c)); err != nil {
		return nil, err
	}
	if c.Format < 1 || c.Width < 1 || len(vectors)/4/c.Width != len(c.Points) {
		return nil, machine.ErrUnfit
	}
	for i := range c.Points {
		c.Points[i].Vector = make([]float32, c.Width)
		if _, err := binary.Decode(vectors[4*i*c.Width:], binary.LittleEndian, c.Points[i].Vector); err != nil {
			return nil, err
		}
	}
	table, err := Decode[Proposal](rows)
	c.Trace = table.Rows
	return c, err
}
