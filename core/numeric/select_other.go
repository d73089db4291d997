//go:build !amd64

package numeric

func supported() []kernels { return []kernels{portable} }
