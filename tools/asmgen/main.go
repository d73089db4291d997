// Command asmgen writes the x86 kernels of core/numeric. Run it with `make generate`.
package main

import "github.com/mmcloughlin/avo/build"

func main() {
	for _, bf16 := range []bool{false, true} {
		for rows := 1; rows <= 6; rows++ {
			tile(avx2, bf16, rows)
		}
		for rows := 1; rows <= 12; rows++ {
			tile(avx512, bf16, rows)
		}
	}
	dots()
	mix()
	activations()
	build.Generate()
}
