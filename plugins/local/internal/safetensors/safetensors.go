// Package safetensors reads tensors from files in Hugging Face's safetensors format.
//
// Such a file has three parts: the length of its header as a little-endian uint64, the header, and the tensors' bytes.
// The header is a JSON object that gives each tensor's type, shape and place. Start at [Read].
package safetensors

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/langkern/langkern/internal/linalg"
)

const (
	headerStart = 8
	// maxHeaderBytes is far above any real model's header, which is under a megabyte.
	maxHeaderBytes = 16 << 20
)

// bytesPerValue has the types that this package reads.
var bytesPerValue = map[string]int{"F32": 4, "BF16": 2, "F16": 2}

// Tensor is one array in a file.
type Tensor struct {
	Type  string `json:"dtype"`
	Shape []int  `json:"shape"`
	// Offsets has the start and the end of the tensor's bytes, counted from the end of the header.
	Offsets [2]int64 `json:"data_offsets"`
	data    *io.SectionReader
}

// Read returns the tensors of a file of the given size, by name. It reads only the header, so r must stay open while
// the tensors are in use.
func Read(r io.ReaderAt, size int64) (map[string]Tensor, error) {
	entries, dataStart, err := readHeader(r, size)
	if err != nil {
		return nil, err
	}
	tensors := make(map[string]Tensor, len(entries))
	for name, entry := range entries {
		var t Tensor
		if err := json.Unmarshal(entry, &t); err != nil {
			return nil, fmt.Errorf("tensor %s: %w", name, err)
		}
		start, end := t.Offsets[0], t.Offsets[1]
		if start < 0 || end < start || end > size-dataStart {
			return nil, fmt.Errorf("tensor %s lies outside the file, which may have been cut short", name)
		}
		t.data = io.NewSectionReader(r, dataStart+start, end-start)
		tensors[name] = t
	}
	return tensors, nil
}

// readHeader returns the header's entry for each tensor, and the offset at which the header ends.
func readHeader(r io.ReaderAt, size int64) (entries map[string]json.RawMessage, end int64, err error) {
	var prefix [headerStart]byte
	if _, err := r.ReadAt(prefix[:], 0); err != nil {
		return nil, 0, fmt.Errorf("not a safetensors file: %w", err)
	}
	length := binary.LittleEndian.Uint64(prefix[:])
	if length > maxHeaderBytes || int64(length) > size-headerStart {
		return nil, 0, fmt.Errorf(
			"not a safetensors file: it claims a header of %d bytes (a Git LFS pointer, perhaps?)", length)
	}

	header := io.NewSectionReader(r, headerStart, int64(length))
	if err := json.NewDecoder(header).Decode(&entries); err != nil {
		return nil, 0, fmt.Errorf("bad safetensors header: %w", err)
	}
	delete(entries, "__metadata__")
	return entries, headerStart + int64(length), nil
}

// Check returns an error unless the tensor holds floats in the given shape.
func (t Tensor) Check(shape ...int) error {
	valueBytes, ok := bytesPerValue[t.Type]
	if !ok {
		return fmt.Errorf("its type is %s; only F32, BF16 and F16 are read", t.Type)
	}
	if !slices.Equal(t.Shape, shape) {
		return fmt.Errorf("its shape is %v, but config.json implies %v", t.Shape, shape)
	}
	// The product is a float, so that a huge shape cannot overflow to the right size.
	wantBytes := float64(valueBytes)
	for _, n := range shape {
		wantBytes *= float64(n)
	}
	if wantBytes != float64(t.data.Size()) {
		return fmt.Errorf("it has %d bytes, which does not fit its shape %v", t.data.Size(), shape)
	}
	return nil
}

// Format returns the smallest format that holds the tensor exactly.
func (t Tensor) Format() linalg.Format {
	if t.Type == "BF16" {
		return linalg.BFloat16
	}
	return linalg.Float32
}

// EachRow calls use with each row of cols values, as little-endian bytes that are valid only during the call.
// The format must be Float32 or that of [Tensor.Format], and [Tensor.Check] must have passed.
func (t Tensor) EachRow(cols int, format linalg.Format, use func(row int, raw []byte)) error {
	stored := make([]byte, cols*bytesPerValue[t.Type])
	converted := make([]byte, cols*4)
	needsConversion := t.Type != "F32" && format != linalg.BFloat16

	// A new SectionReader starts at the beginning, however often the tensor has been read.
	in := bufio.NewReaderSize(io.NewSectionReader(t.data, 0, t.data.Size()), 256<<10)
	rows := int(t.data.Size()) / len(stored)
	for row := range rows {
		if _, err := io.ReadFull(in, stored); err != nil {
			return err
		}
		if needsConversion {
			t.toFloat32(converted, stored)
			use(row, converted)
		} else {
			use(row, stored)
		}
	}
	return nil
}

// toFloat32 converts little-endian values of the tensor's type, which must be F16 or BF16.
func (t Tensor) toFloat32(dst, src []byte) {
	if t.Type == "F16" {
		for i := range len(src) / 2 {
			binary.LittleEndian.PutUint32(dst[4*i:], float16ToFloat32Bits(binary.LittleEndian.Uint16(src[2*i:])))
		}
		return
	}

	// A bfloat16 is the high half of a float32. Taking four at a time makes loading faster.
	for ; len(src) >= 8 && len(dst) >= 16; src, dst = src[8:], dst[16:] {
		four := binary.LittleEndian.Uint64(src)
		binary.LittleEndian.PutUint64(dst, widenTwo(uint32(four)))
		binary.LittleEndian.PutUint64(dst[8:], widenTwo(uint32(four>>32)))
	}
	for i := range len(src) / 2 {
		binary.LittleEndian.PutUint32(dst[4*i:], uint32(binary.LittleEndian.Uint16(src[2*i:]))<<16)
	}
}

// widenTwo converts the bits of two bfloat16 to those of two float32.
func widenTwo(two uint32) uint64 { return uint64(two<<16) | uint64(two>>16)<<48 }

func float16ToFloat32Bits(half uint16) uint32 {
	const exponent16, exponent32 = 0x7c00, 0x7f800000
	sign := uint32(half&0x8000) << 16
	magnitude := uint32(half&0x7fff) << 13
	if half&exponent16 == exponent16 {
		return sign | exponent32 | magnitude // infinity or NaN
	}
	// The two exponents' biases differ by 112. Multiplying by 2¹¹² corrects that, and also normalises a subnormal.
	return sign | math.Float32bits(math.Float32frombits(magnitude)*0x1p112)
}
