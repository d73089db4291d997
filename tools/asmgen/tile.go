package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type isa struct {
	name   string
	bytes  int
	vector func() reg.VecVirtual
}

var (
	avx2   = isa{"AVX2", 32, YMM}
	avx512 = isa{"AVX512", 64, ZMM}
)

// unroll is the number of inputs that one pass of a tile's main loop consumes.
const unroll = 4

// tile emits dst[r, :] = bias + Σₖ x[r, k]·panel[k, :] for a fixed number of rows and one
// panel of 32 outputs. Every output is one chain of fused multiply-adds in order of k, so its
// bits depend on neither the number of rows nor the vector width.
func tile(set isa, bf16 bool, rows int) {
	format, step := "F32", 128
	if bf16 {
		format, step = "BF16", 64
	}
	TEXT(fmt.Sprintf("tile%s%sx%d", set.name, format, rows), NOSPLIT,
		"func(dst *float32, dstStride int, x *float32, xStride int, panel *uint32, k int, bias *float32, ahead *uint32)")
	Pragma("noescape")

	// A register holds 16 or 8 of the outputs 0-15, and its partner the same of 16-31.
	for half := 0; half < 64; half += set.bytes {
		bias := Load(Param("bias"), GP64())
		sums := make([][2]reg.VecVirtual, rows)
		for r := range sums {
			for side := range 2 {
				sums[r][side] = set.vector()
				VMOVUPS(Mem{Base: bias, Disp: half + 64*side}, sums[r][side])
			}
		}

		stride := Load(Param("xStride"), GP64())
		SHLQ(U8(2), stride)
		bases := []reg.Register{Load(Param("x"), GP64())}
		for len(bases)*3 < rows {
			next := GP64()
			LEAQ(Mem{Base: bases[len(bases)-1], Index: stride, Scale: 2}, next)
			ADDQ(stride, next)
			bases = append(bases, next)
		}
		panel := Load(Param("panel"), GP64())
		ahead := Load(Param("ahead"), GP64())
		left := Load(Param("k"), GP64())
		high := set.vector()
		if bf16 {
			word, low := GP32(), XMM()
			MOVL(U32(0xffff0000), word)
			VMOVD(word, low)
			VPBROADCASTD(low, high)
		}

		consume := func(count int) {
			for i := range count {
				w := [2]reg.VecVirtual{set.vector(), set.vector()}
				at := Mem{Base: panel, Disp: i*step + half}
				for line := 0; line < step && half == 0; line += 64 {
					PREFETCHT0(at.Offset(16*step + line))
				}
				if bf16 {
					VMOVUPS(at, w[1])
					VPSLLD(U8(16), w[1], w[0])
					VANDPS(high, w[1], w[1])
				} else {
					VMOVUPS(at, w[0])
					VMOVUPS(at.Offset(64), w[1])
				}
				for r := range sums {
					input := Mem{Base: bases[r/3], Disp: 4 * i}
					if r%3 > 0 {
						input = input.Idx(stride, uint8(r%3))
					}
					x := set.vector()
					VBROADCASTSS(input, x)
					VFMADD231PS(x, w[0], sums[r][0])
					VFMADD231PS(x, w[1], sums[r][1])
				}
			}
			ADDQ(U32(count*step), panel)
			for _, base := range bases {
				ADDQ(U32(4*count), base)
			}
			SUBQ(U32(count), left)
		}
		many, one, done := fmt.Sprint("many", half), fmt.Sprint("one", half), fmt.Sprint("done", half)
		Label(many)
		CMPQ(left, U32(unroll))
		JL(LabelRef(one))
		// Each call brings a quarter of the next panel in from main memory.
		for line := 0; line < step && half == 0; line += 64 {
			PREFETCHT1(Mem{Base: ahead, Disp: line})
		}
		ADDQ(U32(step), ahead)
		consume(unroll)
		JMP(LabelRef(many))
		Label(one)
		TESTQ(left, left)
		JZ(LabelRef(done))
		consume(1)
		JMP(LabelRef(one))
		Label(done)

		dst := Load(Param("dst"), GP64())
		dstStride := Load(Param("dstStride"), GP64())
		for r := range sums {
			VMOVUPS(sums[r][0], Mem{Base: dst, Disp: half})
			VMOVUPS(sums[r][1], Mem{Base: dst, Disp: half + 64})
			LEAQ(Mem{Base: dst, Index: dstStride, Scale: 4}, dst)
		}
	}
	VZEROUPPER()
	RET()
}
