package safetensors

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"testing"

	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/linalg"
)

// file returns a safetensors file whose data are the given 16-bit values.
func file(header string, halves ...uint16) []byte {
	data := append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...)
	for _, h := range halves {
		data = binary.LittleEndian.AppendUint16(data, h)
	}
	return data
}

func TestSixteenBitFloatsConvertExactly(t *testing.T) {
	for dtype, want := range map[string][]float32{
		"F16":  {1, -2, 0x1p-24, float32(math.Inf(1))},
		"BF16": {0x1p-7, -2, 0x1p-133, 0x1p121},
	} {
		header := `{"x": {"dtype": "` + dtype + `", "shape": [2, 2], "data_offsets": [0, 8]}}`
		data := file(header, 0x3c00, 0xc000, 0x0001, 0x7c00)
		tensors := check.Must(Read(bytes.NewReader(data), int64(len(data))))(t)
		x := tensors["x"]
		check.OK(t, x.Check(2, 2))

		var got []float32
		check.OK(t, x.EachRow(2, linalg.Float32, func(_ int, raw []byte) {
			for value := range slices.Chunk(raw, 4) {
				got = append(got, math.Float32frombits(binary.LittleEndian.Uint32(value)))
			}
		}))
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", dtype, got, want)
		}
	}
}

// A tensor that passes Check must be readable in full, whatever the header claims.
func FuzzRead(f *testing.F) {
	f.Add(file(`{"x": {"dtype": "F16", "shape": [2], "data_offsets": [0, 4]}}`, 1, 2))
	f.Add(file(`{"x": {"dtype": "F32", "shape": [2], "data_offsets": [0, 8]}}`, 1, 2))
	f.Add(file(`{"x": {"dtype": "F32", "shape": [2], "data_offsets": [-4, 4]}}`, 1, 2))
	f.Fuzz(func(t *testing.T, data []byte) {
		tensors, _ := Read(bytes.NewReader(data), int64(len(data)))
		for _, x := range tensors {
			if x.Check(2) == nil {
				check.OK(t, x.EachRow(2, linalg.Float32, func(int, []byte) {}))
			}
		}
	})
}
