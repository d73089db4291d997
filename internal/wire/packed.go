package wire

// The protocol carries vectors and kernel values as little-endian bytes. On most machines those are the bytes that
// the numbers have in memory, so packing and unpacking copy nothing.

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"golang.org/x/sys/cpu"
)

type float interface{ float32 | float64 }

const (
	float32Bytes = 4
	float64Bytes = 8
)

// pack returns values as little-endian bytes. The result may share memory with the values.
func pack[T float](values []T) []byte {
	size := int(unsafe.Sizeof(T(0)))
	return swapIfBigEndian(bytesOf(values), size)
}

// unpack undoes pack, and ignores any bytes after the last whole value. The result may share memory with the data.
func unpack[T float](data []byte) []T {
	size := int(unsafe.Sizeof(T(0)))
	count := len(data) / size
	data = swapIfBigEndian(data[:count*size], size)

	start := unsafe.Pointer(unsafe.SliceData(data))
	aligned := uintptr(start)%uintptr(size) == 0
	if count > 0 && aligned {
		return unsafe.Slice((*T)(start), count)
	}
	values := make([]T, count)
	copy(bytesOf(values), data)
	return values
}

// bytesOf returns the memory of the values as bytes.
func bytesOf[T float](values []T) []byte {
	start := unsafe.Pointer(unsafe.SliceData(values))
	return unsafe.Slice((*byte)(start), len(values)*int(unsafe.Sizeof(T(0))))
}

// swapIfBigEndian converts values of size bytes each from this machine's byte order to the protocol's, or back.
func swapIfBigEndian(data []byte, size int) []byte {
	if !cpu.IsBigEndian {
		return data
	}
	swapped := slices.Clone(data)
	for value := range slices.Chunk(swapped, size) {
		slices.Reverse(value)
	}
	return swapped
}

// unpackRows cuts data into rows of a Gram matrix, where width gives the length of each. It refuses values that are
// not finite.
func unpackRows(data []byte, width func(row int) int) ([][]float64, error) {
	values := unpack[float64](data)
	if len(data)%float64Bytes != 0 || !finite(values...) {
		return nil, errors.New("a kernel value is NaN, infinite or cut short")
	}
	var rows [][]float64
	for len(values) > 0 {
		n := width(len(rows))
		if n <= 0 || n > len(values) {
			return nil, fmt.Errorf("row %d of the Gram matrix has %d values, not %d", len(rows), len(values), n)
		}
		rows = append(rows, values[:n:n])
		values = values[n:]
	}
	return rows, nil
}

// finite reports whether no value is NaN or infinite.
func finite[T float](values ...T) bool {
	for _, v := range values {
		// Zero times NaN or infinity is NaN. This is one test, where math.IsNaN and math.IsInf are three.
		if v*0 != 0 {
			return false
		}
	}
	return true
}
