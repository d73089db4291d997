// Command asmgen writes the x86 and Arm assembly of internal/linalg. Run it with `make generate`.
//
// The x86 files use avo, which allocates registers. avo has no Arm back end, so the neon files write their assembly as
// text. The elementwise kernels and the reductions are defined once, in formulas.go, and translated for both. The
// matrix product (tile) and the attention kernels are written separately for each architecture.
//
// Read linalg.go and linear.go in internal/linalg first, for what each kernel computes and how weights are laid out.
package main

import (
	"flag"
	"log"

	"github.com/mmcloughlin/avo/build"
)

// format is a linalg.Format, as it is spelled in a kernel's name.
type format string

const (
	f32  format = "F32"
	bf16 format = "BF16"
	i8   format = "Int8"
)

var formats = []format{f32, bf16, i8}

// stepBytes is the size of one step of a panel: the weights of 32 outputs for one input, or for two inputs in int8.
func (f format) stepBytes() int {
	if f == f32 {
		return 128
	}
	return 64
}

// The signatures of the kernels that both architectures have.
const (
	tileSignature = "(dst *float32, dstStride int, x *float32, xStride int, " +
		"panel *uint32, steps int, bias *float32, prefetch *uint32)"
	dotRowsSignature     = "(dst *float32, q *float32, n int, rows **float32, count int, offset int)"
	weightedSumSignature = "(dst *float32, weights *float32, rows **float32, count int, offset int)"
	reductionSignature   = "(a *float32, n int) float32"
)

func main() {
	// avo defines the other flags, and Generate parses them all.
	armPath := flag.String("arm", "", "write the Arm kernels to this path, with .s and .go added")
	emitX86()
	build.Generate()
	if err := writeNEON(*armPath); err != nil {
		log.Fatal(err)
	}
}
