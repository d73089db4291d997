//go:build !amd64 && !arm64

package linalg

// weightOffset is 0, because plain Go multiplies signed values.
const weightOffset = 0

// supported lists the implementations that this CPU runs. There is no assembly for it.
func supported() []kernels { return []kernels{portable} }
