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
//
// In int8 a value of x is a pair of int16, the sums are exact, and both x's rows and the panel end
// with their scales.
func tile(set isa, f format, rows int) {
	begin(fmt.Sprintf("tile%s%sx%d", set.name, f, rows), tileSignature)
	step := f.step()

	// Otherwise the stores at the end would wait for memory, with nothing to do meanwhile.
	out, outStride := Load(Param("dst"), GP64()), Load(Param("dstStride"), GP64())
	for range rows {
		PREFETCHT0(Mem{Base: out})
		PREFETCHT0(Mem{Base: out, Disp: 64})
		LEAQ(Mem{Base: out, Index: outStride, Scale: 4}, out)
	}

	for half := range 64 / set.bytes {
		// places has the byte offsets of the outputs in a row's two registers.
		places := [2]int{2 * half * set.bytes, (2*half + 1) * set.bytes}
		if f == bf16 {
			places = [2]int{half * set.bytes, half*set.bytes + 64}
		}
		bias := Load(Param("bias"), GP64())
		sums := make([][2]reg.VecVirtual, rows)
		for r := range sums {
			for side, place := range places {
				if sums[r][side] = set.vector(); f == i8 {
					VXORPS(sums[r][side], sums[r][side], sums[r][side])
				} else {
					VMOVUPS(Mem{Base: bias, Disp: place}, sums[r][side])
				}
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
		if f == bf16 {
			word, low := GP32(), XMM()
			MOVL(U32(0xffff0000), word)
			VMOVD(word, low)
			VPBROADCASTD(low, high)
		}

		input := func(r, i int) Mem {
			at := Mem{Base: bases[r/3], Disp: 4 * i}
			if r%3 > 0 {
				return at.Idx(stride, uint8(r%3))
			}
			return at
		}
		consume := func(count int) {
			for i := range count {
				w := [2]reg.VecVirtual{set.vector(), set.vector()}
				at := Mem{Base: panel, Disp: i * step}
				if f == f32 && set.bytes == 64 {
					PREFETCHT0(at.Offset(16*step + 64))
				}
				PREFETCHT0(at.Offset(16*step + half*step/2))
				switch f {
				case f32:
					VMOVUPS(at.Offset(places[0]), w[0])
					VMOVUPS(at.Offset(places[1]), w[1])
				case bf16:
					VMOVUPS(at.Offset(places[0]), w[1])
					VPSLLD(U8(16), w[1], w[0])
					VANDPS(high, w[1], w[1])
				case i8:
					VPMOVSXBW(at.Offset(places[0]/2), w[0])
					VPMOVSXBW(at.Offset(places[1]/2), w[1])
				}
				for r := range sums {
					x := set.vector()
					VBROADCASTSS(input(r, i), x)
					for side, sum := range sums[r] {
						if product := set.vector(); f == i8 {
							VPMADDWD(x, w[side], product)
							VPADDD(product, sum, sum)
						} else {
							VFMADD231PS(x, w[side], sum)
						}
					}
				}
			}
			ADDQ(U32(count*step), panel)
			for _, base := range bases {
				ADDQ(U32(4*count), base)
			}
		}
		many, rest, one, done := fmt.Sprint("many", half), fmt.Sprint("rest", half), fmt.Sprint("one", half), fmt.Sprint("done", half)
		SUBQ(U32(unroll), left)
		JL(LabelRef(rest))
		Label(many)
		// Each call brings a quarter of the next panel in from main memory.
		for line := 0; line < step && half == 0; line += 64 {
			PREFETCHT1(Mem{Base: ahead, Disp: line})
		}
		if half == 0 {
			ADDQ(U32(step), ahead)
		}
		consume(unroll)
		SUBQ(U32(unroll), left)
		JGE(LabelRef(many))
		Label(rest)
		ADDQ(U32(unroll), left)
		JZ(LabelRef(done))
		Label(one)
		consume(1)
		DECQ(left)
		JNZ(LabelRef(one))
		Label(done)

		dst := Load(Param("dst"), GP64())
		dstStride := Load(Param("dstStride"), GP64())
		for r := range sums {
			for side, sum := range sums[r] {
				if scale := set.vector(); f == i8 {
					VCVTDQ2PS(sum, sum)
					VBROADCASTSS(input(r, 0), scale)
					VMULPS(scale, sum, sum)
					VMOVUPS(Mem{Base: panel, Disp: places[side]}, scale)
					VFMADD213PS(Mem{Base: bias, Disp: places[side]}, scale, sum)
				}
				VMOVUPS(sum, Mem{Base: dst, Disp: places[side]})
			}
			LEAQ(Mem{Base: dst, Index: dstStride, Scale: 4}, dst)
		}
	}
	VZEROUPPER()
	RET()
}

// peak emits n rounds of twelve independent multiply-adds on registers alone: all that a core can do.
func peak(set isa) {
	begin("peak"+set.name, "(n int)")
	left, zero := Load(Param("n"), GP64()), set.vector()
	VXORPS(zero, zero, zero)
	var sums [12]reg.VecVirtual
	for i := range sums {
		sums[i] = set.vector()
		VMOVUPS(zero, sums[i])
	}
	Label("next")
	for _, sum := range sums {
		VFMADD231PS(zero, zero, sum)
	}
	DECQ(left)
	JNZ(LabelRef("next"))
	VZEROUPPER()
	RET()
}
