// Command asmgen writes the x86 and Arm assembly of internal/linalg. Run it with `make generate`.
//
// The x86 files use avo, which allocates registers. avo has no Arm back end, so the neon files write their assembly as
// text. The elementwise kernels and the reductions are defined once, in formulas.go, and translated for both. The
// matrix product (tile), the rounding of its inputs and the attention kernels are written separately for each
// architecture.
//
// Read linalg.go, linear.go and w8a8.go in internal/linalg first, for what each kernel computes and how weights are
// laid out.
package main

import (
	"errors"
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
	w8a8 format = "W8A8"
)

// wholeRowFormats are those whose tiles sum a whole row in one go. A tile of w8a8 sums one block at a time.
var wholeRowFormats = []format{f32, bf16, i8}

// stepBytes is the size of one step of a panel. That is the weights of 32 outputs for one input, for two inputs in
// int8, and for four in w8a8.
func (f format) stepBytes() int {
	if f == f32 || f == w8a8 {
		return 128
	}
	return 64
}

// This is how w8a8 cuts a row of inputs into blocks.
const (
	blockSize  = 64 // inputs
	blockSteps = blockSize / 4
	// A rounded block has a byte for each input, then its scale, and then its correction.
	scaleOffset      = blockSize
	correctionOffset = blockSize + 4
	roundedBytes     = blockSize + 8
	// The largest pair of neighbours in a block is scaled to this sum of absolute values.
	pairLimit = 127
	// leastPair stands in for the largest pair of a block of zeros, which would otherwise be divided by 0.
	leastPair = 0x1p-60
)

// The signatures of the kernels that both architectures have.
const (
	tileSignature = "(dst *float32, dstStride int, x *float32, xStride int, " +
		"panel *uint32, steps int, bias *float32, prefetch *uint32)"
	dotRowsSignature     = "(dst *float32, q *float32, n int, rows **float32, count int, offset int)"
	weightedSumSignature = "(dst *float32, weights *float32, rows **float32, count int, offset int)"
	reductionSignature   = "(a *float32, n int) float32"
	blocksSignature      = "(dst *float32, x *float32, blocks int)"
)

func main() {
	// avo defines the other flags, and Generate parses them all.
	armPath := flag.String("arm", "", "write the Arm kernels to this path, with .s and .go added")
	emitX86()
	build.Generate()
	x86Path := flag.Lookup("out").Value.String()
	if err := errors.Join(encodeAVXVNNI(x86Path), writeNEON(*armPath)); err != nil {
		log.Fatal(err)
	}
}
