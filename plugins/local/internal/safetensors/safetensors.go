// Package safetensors reads tensors from files in Hugging Face's safetensors format.
package safetensors

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/langkern/langkern/core/numeric"
)

// maxHeader is far above any real model's header, which is under a megabyte.
const maxHeader = 16 << 20

// Tensor is one array in a file.
type Tensor struct {
	Type    string   `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
	data    *io.SectionReader
}

// Read returns a file's tensors by name. They read from r on demand.
func Read(r io.ReaderAt, size int64) (map[string]Tensor, error) {
	var length [8]byte
	if _, err := r.ReadAt(length[:], 0); err != nil {
		return nil, fmt.Errorf("not a safetensors file: %w", err)
	}
	n := binary.LittleEndian.Uint64(length[:])
	if n > maxHeader || int64(n) > size-8 {
		return nil, fmt.Errorf("not a safetensors file: it claims a header of %d bytes (a Git LFS pointer, perhaps?)", n)
	}
	var entries map[string]json.RawMessage
	if err := json.NewDecoder(io.NewSectionReader(r, 8, int64(n))).Decode(&entries); err != nil {
		return nil, fmt.Errorf("bad safetensors header: %w", err)
	}
	delete(entries, "__metadata__")
	start := 8 + int64(n)
	tensors := make(map[string]Tensor, len(entries))
	for name, entry := range entries {
		var t Tensor
		if err := json.Unmarshal(entry, &t); err != nil {
			return nil, fmt.Errorf("tensor %s: %w", name, err)
		}
		if t.Offsets[0] < 0 || t.Offsets[1] < t.Offsets[0] || t.Offsets[1] > size-start {
			return nil, fmt.Errorf("tensor %s lies outside the file, which may have been cut short", name)
		}
		t.data = io.NewSectionReader(r, start+t.Offsets[0], t.Offsets[1]-t.Offsets[0])
		tensors[name] = t
	}
	return tensors, nil
}

// Check reports whether the tensor holds floats in the given shape.
func (t Tensor) Check(shape ...int) error {
	size, ok := map[string]float64{"F32": 4, "BF16": 2, "F16": 2}[t.Type]
	if !ok {
		return fmt.Errorf("its type is %s; only F32, BF16 and F16 are read", t.Type)
	}
	if !slices.Equal(t.Shape, shape) {
		return fmt.Errorf("its shape is %v, but config.json implies %v", t.Shape, shape)
	}
	for _, n := range shape {
		size *= float64(n)
	}
	if size != float64(t.data.Size()) {
		return fmt.Errorf("it has %d bytes, which does not fit its shape %v", t.data.Size(), shape)
	}
	return nil
}

// Format returns the narrowest format that holds the tensor exactly.
func (t Tensor) Format() numeric.Format {
	if t.Type == "BF16" {
		return numeric.BFloat16
	}
	return numeric.Float32
}

// EachRow calls use with each run of cols values, as little-endian bytes that are valid during the
// call. The format must be [Tensor.Format] or Float32, and [Tensor.Check] must have passed.
func (t Tensor) EachRow(cols int, format numeric.Format, use func(row int, raw []byte)) error {
	stored := make([]byte, 2*cols)
	if t.Type == "F32" {
		stored = make([]byte, 4*cols)
	}
	wide := make([]byte, 4*cols)
	in := bufio.NewReaderSize(io.NewSectionReader(t.data, 0, t.data.Size()), 256<<10)
	for row := range int(t.data.Size()) / len(stored) {
		if _, err := io.ReadFull(in, stored); err != nil {
			return err
		}
		if t.Type == "F32" || format == numeric.BFloat16 {
			use(row, stored)
			continue
		}
		for i := range cols {
			half := binary.LittleEndian.Uint16(stored[2*i:])
			bits := uint32(half) << 16
			if t.Type == "F16" {
				bits = widenFloat16(half)
			}
			binary.LittleEndian.PutUint32(wide[4*i:], bits)
		}
		use(row, wide)
	}
	return nil
}

func widenFloat16(half uint16) uint32 {
	sign, rest := uint32(half&0x8000)<<16, uint32(half&0x7fff)<<13
	if half&0x7c00 == 0x7c00 {
		return sign | 0x7f800000 | rest
	}
	// The exponents' biases differ by 112. Multiplying also normalises a subnormal.
	return sign | math.Float32bits(math.Float32frombits(rest)*0x1p112)
}
