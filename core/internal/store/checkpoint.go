package store

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"io/fs"

	"github.com/langkern/langkern/core/internal/chain"
	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/core/internal/machine"
)

// Checkpoint is checkpoint.zip: the state of a run between two steps.
type Checkpoint struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
	// Revisions is the same as [Finished.Revisions].
	Revisions map[string]string `json:"revisions"`
	Counts
	chain.Snapshot
	Trace []TraceRow `json:"-"`
}

// Counts is what a run has counted and noted so far. Most of its fields end up in the [Run].
type Counts struct {
	Seconds        float64         `json:"seconds"`
	Usage          component.Usage `json:"usage"`
	Notes          []string        `json:"notes"`
	LabelledRows   int             `json:"labelled_rows"`
	UnlabelledRows int             `json:"unlabelled_rows"`
	Truncated      int             `json:"truncated"`
	SharedTexts    int             `json:"shared_texts,omitempty"`
	// UnreadableSeeds counts the seeds of which an embedder could read only a small part.
	UnreadableSeeds int `json:"unreadable_seeds,omitempty"`
}

// WriteCheckpoint writes a run's checkpoint, in the present format.
func WriteCheckpoint(f Folder, c Checkpoint) error {
	c.Format = CheckpointFormat
	return f.Write(CheckpointFile, c.Encode)
}

// DamagedCheckpointError says that a checkpoint was read, and cannot be used.
type DamagedCheckpointError struct{ Err error }

func (e *DamagedCheckpointError) Error() string { return e.Err.Error() }
func (e *DamagedCheckpointError) Unwrap() error { return e.Err }

// ReadCheckpoint returns a run's checkpoint, or nil if it has none. The error for one that cannot be used is a
// [*DamagedCheckpointError] or a [*NewerError].
func ReadCheckpoint(f Folder) (*Checkpoint, error) {
	data, err := f.ReadFile(CheckpointFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	c, err := DecodeCheckpoint(data)
	if err != nil {
		return nil, &DamagedCheckpointError{Err: err}
	}
	if c.Format > CheckpointFormat {
		return nil, &NewerError{Path: f.Path(CheckpointFile), Format: c.Format, Ours: CheckpointFormat}
	}
	return c, nil
}

// The entries of the zip file. Each has a CRC, so damage to any byte that is read shows as an error.
const (
	// stateEntry has all but the vectors and the trace.
	stateEntry = "state.json"
	// vectorsEntry has the points' vectors one after another, as little-endian float32.
	vectorsEntry = "vectors.float32"
	traceEntry   = "trace.parquet"
)

// Encode writes the checkpoint as a zip file.
func (c *Checkpoint) Encode(out io.Writer) error {
	archive := zip.NewWriter(out)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
		return flate.NewWriter(w, flate.BestSpeed)
	})
	entries := []struct {
		name  string
		write func(io.Writer) error
	}{
		{stateEntry, func(w io.Writer) error { return json.NewEncoder(w).Encode(c) }},
		{vectorsEntry, c.encodeVectors},
		{traceEntry, func(w io.Writer) error { return encodeTable(w, c.Trace) }},
	}
	for _, entry := range entries {
		w, err := archive.Create(entry.name)
		if err != nil {
			return err
		}
		if err := entry.write(w); err != nil {
			return err
		}
	}
	return archive.Close()
}

func (c *Checkpoint) encodeVectors(w io.Writer) error {
	for _, p := range c.Points {
		if err := binary.Write(w, binary.LittleEndian, p.Vector); err != nil {
			return err
		}
	}
	return nil
}

// DecodeCheckpoint reads what [Checkpoint.Encode] wrote. Any error means that the data is damaged. A later format
// is not damage, so it gives no error, but a checkpoint with only Format set. The caller must check that.
func DecodeCheckpoint(data []byte) (*Checkpoint, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	state, err := fs.ReadFile(archive, stateEntry)
	if err != nil {
		return nil, err
	}
	var header struct{ Format int }
	if err := json.Unmarshal(state, &header); err != nil {
		return nil, err
	}
	c := &Checkpoint{Format: header.Format}
	if c.Format > CheckpointFormat {
		return c, nil
	}

	vectors, vectorsErr := fs.ReadFile(archive, vectorsEntry)
	trace, traceErr := fs.ReadFile(archive, traceEntry)
	stateErr := json.Unmarshal(state, c)
	if err := errors.Join(vectorsErr, traceErr, stateErr); err != nil {
		return nil, err
	}
	if c.Format < 1 {
		return nil, machine.ErrInconsistent
	}

	if err := c.decodeVectors(vectors); err != nil {
		return nil, err
	}
	table, err := decodeTable[TraceRow](trace)
	if err != nil {
		return nil, err
	}
	c.Trace = table.Rows
	return c, nil
}

func (c *Checkpoint) decodeVectors(data []byte) error {
	const floatSize = 4
	if c.Width < 1 || len(data)/floatSize/c.Width != len(c.Points) {
		return machine.ErrInconsistent
	}
	for i := range c.Points {
		vector := make([]float32, c.Width)
		if _, err := binary.Decode(data[floatSize*i*c.Width:], binary.LittleEndian, vector); err != nil {
			return err
		}
		c.Points[i].Vector = vector
	}
	return nil
}
