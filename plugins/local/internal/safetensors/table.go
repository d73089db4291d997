package safetensors

import "github.com/langkern/langkern/internal/linalg"

// Table is a tensor whose rows are only looked up, such as an encoder's embeddings. It keeps the file's own bytes,
// because converting all of them would take longer than a short run spends on its few rows.
type Table struct {
	tensor Tensor
	data   []byte
}

// NewTable returns a table of zeros, until [Table.Fill]. The tensor must have passed [Tensor.Check] as a matrix.
func NewTable(t Tensor) *Table { return &Table{tensor: t, data: make([]byte, t.data.Size())} }

// Fill reads the table from its file.
func (t *Table) Fill() error {
	_, err := t.tensor.data.ReadAt(t.data, 0)
	return err
}

// Rows returns the number of rows.
func (t *Table) Rows() int { return t.tensor.Shape[0] }

// Row copies row i to dst.
func (t *Table) Row(dst []float32, i int) {
	rowBytes := len(t.data) / t.Rows()
	raw := t.data[i*rowBytes:][:rowBytes]
	if t.tensor.Type != "F32" {
		converted := make([]byte, 4*len(dst))
		t.tensor.toFloat32(converted, raw)
		raw = converted
	}
	linalg.DecodeFloats(dst, raw)
}
