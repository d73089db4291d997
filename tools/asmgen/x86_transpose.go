package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// emitTranspose emits a function that copies eight rows to eight outputs of a float32 panel. Their length n must be a
// positive multiple of 4.
func emitTranspose() {
	beginFunction("transposeAVX2", "(dst *float32, rows **float32, n int)")
	dst := loadArray("dst")
	starts := loadArray("rows")
	n := loadParam("n")
	column := GP64()
	XORQ(column, column)
	var rows [8]Mem
	for i := range rows {
		rows[i] = Mem{Base: GP64(), Index: column, Scale: 4}
		MOVQ(starts.Offset(8*i), rows[i].Base)
	}

	// Register i gets four values of row i in its low half, and of row i+4 in its high half.
	Label("columns")
	var v [4]reg.VecVirtual
	for i := range v {
		v[i] = YMM()
		VMOVUPS(rows[i], v[i].AsX())
		VINSERTF128(U8(1), rows[i+4], v[i], v[i])
	}
	// Interleaving twice transposes each half's square of 4 × 4 values.
	for range 2 {
		next := [4]reg.VecVirtual{YMM(), YMM(), YMM(), YMM()}
		for i := range 2 {
			VUNPCKLPS(v[i+2], v[i], next[2*i])
			VUNPCKHPS(v[i+2], v[i], next[2*i+1])
		}
		v = next
	}
	for step := range v {
		VMOVUPS(v[step], dst.Offset(step*f32.stepBytes()))
	}

	ADDQ(U32(4*f32.stepBytes()), dst.Base)
	ADDQ(U32(4), column)
	CMPQ(column, n)
	JL(LabelRef("columns"))
	endFunction()
}
