package main

// The kernels in this file compute in float64.

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func begin(name, signature string) {
	TEXT(name, NOSPLIT, "func"+signature)
	Pragma("noescape")
}

func pointer(name string) Mem { return Mem{Base: Load(Param(name), GP64())} }

// dot emits a·b for n a positive multiple of 16.
func dot() {
	begin("dotAVX2", "(a *float32, b *float32, n int) float64")
	a, b, left, sums := pointer("a"), pointer("b"), Load(Param("n"), GP64()), zeroed(4)
	Label("next")
	for i, sum := range sums {
		x, y := YMM(), YMM()
		VCVTPS2PD(a.Offset(16*i), x)
		VCVTPS2PD(b.Offset(16*i), y)
		VFMADD231PD(x, y, sum)
	}
	ADDQ(U32(64), a.Base)
	ADDQ(U32(64), b.Base)
	SUBQ(U32(16), left)
	JNZ(LabelRef("next"))
	VADDPD(sums[1], sums[0], sums[0])
	VADDPD(sums[3], sums[2], sums[2])
	VADDPD(sums[2], sums[0], sums[0])
	total := XMM()
	VEXTRACTF128(U8(1), sums[0], total)
	VADDPD(sums[0].AsX(), total, total)
	VHADDPD(total, total, total)
	VZEROUPPER()
	Store(total, ReturnIndex(0))
	RET()
}

// search emits a loop over n values, a positive multiple of 4. For each lane it writes to out the
// largest that score gives, and then where the first four values that gave it begin.
func search(score func(at func(array Mem) Mem) reg.VecVirtual) {
	n, i := Load(Param("n"), GP64()), GP64()
	XORQ(i, i)
	best, places := inRegister(splat(math.Float64bits(math.Inf(-1)), true)), zeroed(2)
	where, now, four := places[0], places[1], inRegister(splat(math.Float64bits(4), true))
	Label("next")
	value, better := score(func(array Mem) Mem { return array.Idx(i, 8) }), YMM()
	VCMPPD(U8(0x1e), best, value, better) // greater, and no NaN
	VMAXPD(best, value, best)
	VANDPD(now, better, better)
	VMAXPD(better, where, where)
	VADDPD(four, now, now)
	ADDQ(U32(4), i)
	CMPQ(i, n)
	JL(LabelRef("next"))
	out := pointer("out")
	VMOVUPS(best, out)
	VMOVUPS(where, out.Offset(32))
}

// rise and fall emit the two passes of numeric.Rise and numeric.Fall.
func rise() {
	begin("riseAVX2", "(out *[12]float64, gradient *float64, a *float64, b *float64, barred *float64, n int, step float64)")
	g, a, b, barred, step := pointer("gradient"), pointer("a"), pointer("b"), pointer("barred"), broadcast("step", true)
	search(func(at func(Mem) Mem) reg.VecVirtual {
		v := inRegister(at(b))
		VSUBPD(at(a), v, v)
		VMULPD(step, v, v)
		VADDPD(at(g), v, v)
		VMOVUPS(v, at(g))
		VADDPD(at(barred), v, v)
		return v
	})
	VZEROUPPER()
	RET()
}

func fall() {
	begin("fallAVX2", "(out *[12]float64, gradient *float64, column *float64, diagonal *float64, barred *float64, n int, top float64, own float64, flat float64)")
	g, column, diagonal, barred := pointer("gradient"), pointer("column"), pointer("diagonal"), pointer("barred")
	top, own, flat, zeros := broadcast("top", true), broadcast("own", true), broadcast("flat", true), zeroed(2)
	two, gap := inRegister(splat(math.Float64bits(2), true)), zeros[1]
	search(func(at func(Mem) Mem) reg.VecVirtual {
		slope, curvature := YMM(), YMM()
		VSUBPD(at(g), top, slope)
		VADDPD(at(barred), slope, slope)
		VMAXPD(zeros[0], slope, slope)
		VMAXPD(slope, gap, gap)
		VADDPD(at(diagonal), own, curvature)
		VFNMADD231PD(at(column), two, curvature)
		VMAXPD(flat, curvature, curvature)
		VMULPD(slope, slope, slope)
		VDIVPD(curvature, slope, slope)
		return slope
	})
	VMOVUPS(gap, pointer("out").Offset(64))
	VZEROUPPER()
	RET()
}
