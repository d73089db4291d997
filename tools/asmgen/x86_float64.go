package main

// The kernels in this file compute in float64. Arm has no form of them, and uses plain Go.

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func float64Vector(x float64) reg.VecVirtual {
	return avx2.inRegister(constantVector(math.Float64bits(x), true))
}

// emitDot emits a·b. n must be a positive multiple of 16.
func emitDot() {
	beginFunction("dotAVX2", "(a *float32, b *float32, n int) float64")
	a, b := loadArray("a"), loadArray("b")
	remaining := loadParam("n")
	sums := zeroVectors(4)

	Label("next")
	for i, sum := range sums {
		x, y := YMM(), YMM()
		VCVTPS2PD(a.Offset(16*i), x)
		VCVTPS2PD(b.Offset(16*i), y)
		VFMADD231PD(x, y, sum)
	}
	ADDQ(U32(64), a.Base)
	ADDQ(U32(64), b.Base)
	SUBQ(U32(16), remaining)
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

// emitArgmax emits a loop over n points, which must be a positive multiple of 4. score emits the values of the four
// points from the index i on. Each lane's largest value and its index go to out, as linalg's laneResults describes.
func emitArgmax(score func(i reg.Register) reg.VecVirtual) {
	const greaterThan = 0x1e // a comparison that is false for NaN

	n := loadParam("n")
	i := GP64()
	XORQ(i, i)
	best := float64Vector(math.Inf(-1))
	bestIndex := avx2.zeroVector()
	index := avx2.zeroVector() // i as a float64, in every lane
	four := float64Vector(4)

	Label("next")
	value := score(i)
	better := YMM()
	VCMPPD(U8(greaterThan), best, value, better)
	VMAXPD(best, value, best)
	// This leaves the index in the lanes that improved, and 0 in the others. It only grows, so a maximum selects it.
	VANDPD(index, better, better)
	VMAXPD(better, bestIndex, bestIndex)
	VADDPD(four, index, index)
	ADDQ(U32(4), i)
	CMPQ(i, n)
	JL(LabelRef("next"))

	out := loadArray("out")
	VMOVUPS(best, out)
	VMOVUPS(bestIndex, out.Offset(32))
}

// emitSelectFirst emits the first pass of working-set selection. See workingset.go in linalg.
func emitSelectFirst() {
	beginFunction("selectFirstAVX2",
		"(out *[12]float64, gradient *float64, a *float64, b *float64, mask *float64, n int, step float64)")
	gradient := loadArray("gradient")
	a, b := loadArray("a"), loadArray("b")
	mask := loadArray("mask")
	step := avx2.broadcastParam("step", true)

	emitArgmax(func(i reg.Register) reg.VecVirtual {
		// gradient += (b − a)·step
		v := avx2.inRegister(b.Idx(i, 8))
		VSUBPD(a.Idx(i, 8), v, v)
		VMULPD(step, v, v)
		VADDPD(gradient.Idx(i, 8), v, v)
		VMOVUPS(v, gradient.Idx(i, 8))

		VADDPD(mask.Idx(i, 8), v, v)
		return v
	})
	endFunction()
}

// emitSelectSecond emits the second pass of working-set selection.
func emitSelectSecond() {
	beginFunction("selectSecondAVX2", "(out *[12]float64, gradient *float64, column *float64, diagonal *float64, "+
		"mask *float64, n int, gMax float64, kFirst float64, minCurvature float64)")
	gradient := loadArray("gradient")
	column := loadArray("column")
	diagonal := loadArray("diagonal")
	mask := loadArray("mask")
	gMax := avx2.broadcastParam("gMax", true)
	kFirst := avx2.broadcastParam("kFirst", true)
	minCurvature := avx2.broadcastParam("minCurvature", true)
	zero := avx2.zeroVector()
	gap := avx2.zeroVector()
	two := float64Vector(2)

	emitArgmax(func(i reg.Register) reg.VecVirtual {
		// slope = max(0, gMax − gradient + mask)
		slope := YMM()
		VSUBPD(gradient.Idx(i, 8), gMax, slope)
		VADDPD(mask.Idx(i, 8), slope, slope)
		VMAXPD(zero, slope, slope)
		VMAXPD(slope, gap, gap)

		// curvature = max(minCurvature, kFirst + diagonal − 2·column)
		curvature := YMM()
		VADDPD(diagonal.Idx(i, 8), kFirst, curvature)
		VFNMADD231PD(column.Idx(i, 8), two, curvature)
		VMAXPD(minCurvature, curvature, curvature)

		// The gain is slope²/curvature.
		VMULPD(slope, slope, slope)
		VDIVPD(curvature, slope, slope)
		return slope
	})
	VMOVUPS(gap, loadArray("out").Offset(64))
	endFunction()
}
