//go:build !amd64 && !arm64

package linalg

// supported lists the implementations that this CPU runs. There is no assembly for it.
func supported() []kernels { return []kernels{portable} }
