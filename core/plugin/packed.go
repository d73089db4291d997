package plugin

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"golang.org/x/sys/cpu"
)

// pack returns values as little-endian bytes, which may share their memory.
func pack[T float32 | float64](values []T) []byte {
	size := int(unsafe.Sizeof(T(0)))
	return ordered(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), size*len(values)), size)
}

// unpack undoes pack. It takes over the data.
func unpack[T float32 | float64](data []byte) []T {
	size := int(unsafe.Sizeof(T(0)))
	data = ordered(data[:len(data)/size*size], size)
	if start := unsafe.Pointer(unsafe.SliceData(data)); len(data) > 0 && uintptr(start)%uintptr(size) == 0 {
		return unsafe.Slice((*T)(start), len(data)/size)
	}
	out := make([]T, len(data)/size)
	copy(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(out))), len(data)), data)
	return out
}

// ordered turns values of some size from this machine's order of bytes to the protocol's, or back.
func ordered(data []byte, size int) []byte {
	if cpu.IsBigEndian {
		data = slices.Clone(data)
		for value := range slices.Chunk(data, size) {
			slices.Reverse(value)
		}
	}
	return data
}

// unpackRows cuts data into rows of the given widths, and refuses values that are not finite.
func unpackRows(data []byte, width func(row int) int) (rows [][]float64, _ error) {
	values := unpack[float64](data)
	if len(data)%8 != 0 || !finite(values...) {
		return nil, errors.New("a kernel value is NaN, infinite or cut short")
	}
	for len(values) > 0 {
		n := width(len(rows))
		if n <= 0 || n > len(values) {
			return nil, fmt.Errorf("row %d of the Gram matrix has %d values, not %d", len(rows), len(values), n)
		}
		rows, values = append(rows, values[:n:n]), values[n:]
	}
	return rows, nil
}

func finite[T float32 | float64](values ...T) bool {
	for _, v := range values {
		if v*0 != 0 {
			return false
		}
	}
	return true
}
