//go:build !linux

package linalg

// makeLarge returns n zeros. Only on Linux does it ask for huge pages.
func makeLarge[T float32 | uint32](n int) []T { return make([]T, n) }
