//go:build !linux

package numeric

func large[T float32 | uint32](n int) []T { return make([]T, n) }
