//go:build !amd64 && !arm64

package numeric

func supported() []kernels { return []kernels{portable} }
