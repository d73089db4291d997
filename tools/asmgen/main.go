// Command asmgen writes the x86 and Arm kernels of core/numeric. Run it with `make generate`.
package main

import (
	"flag"
	"log"

	"github.com/mmcloughlin/avo/build"
)

// format is one of numeric's ways to store weights.
type format string

const (
	f32  format = "F32"
	bf16 format = "BF16"
	i8   format = "Int8"
)

// step is the bytes of a panel for one input, or for one pair of them in int8.
func (f format) step() int {
	if f == f32 {
		return 128
	}
	return 64
}

// The signatures that both architectures have.
const (
	tileSignature = "(dst *float32, dstStride int, x *float32, xStride int, panel *uint32, k int, bias *float32, ahead *uint32)"
	dotsSignature = "(dst *float32, q *float32, n int, rows **float32, count int, offset int)"
	mixSignature  = "(dst *float32, weights *float32, rows **float32, count int, offset int)"
	foldSignature = "(a *float32, n int) float32"
)

func main() {
	arm := flag.String("arm", "", "write the Arm kernels to this path, with .s and .go added")
	for _, f := range []format{f32, bf16, i8} {
		for rows := 1; rows <= 6; rows++ {
			tile(avx2, f, rows)
		}
		for rows := 1; rows <= 12; rows++ {
			tile(avx512, f, rows)
		}
	}
	peak(avx2)
	peak(avx512)
	dots()
	mix()
	lanes()
	dot()
	rise()
	fall()
	build.Generate()
	if err := writeNEON(*arm); err != nil {
		log.Fatal(err)
	}
}
