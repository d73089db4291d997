package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// emitDotRows emits dst[i] = q · rows[i][offset:]. count must be a positive multiple of 4, and n one of 32.
func emitDotRows() {
	beginFunction("dotRowsSIMD", dotRowsSignature)
	dst := loadParam("dst")
	q := loadParam("q")
	n := loadParam("n")
	rows := loadParam("rows")
	count := loadParam("count")
	offset := loadParam("offset")

	// Four rows are taken at a time, and share the loads of q.
	Label("rows")
	sums := zeroVectors(4)
	column := GP64()
	var starts [4]reg.GPVirtual
	for r := range starts {
		starts[r] = GP64()
		MOVQ(Mem{Base: rows, Disp: 8 * r}, starts[r])
		LEAQ(Mem{Base: starts[r], Index: offset, Scale: 4}, starts[r])
	}

	XORQ(column, column)
	Label("columns")
	for i := range 4 {
		query := avx2.inRegister(Mem{Base: q, Index: column, Scale: 4, Disp: 32 * i})
		for r, sum := range sums {
			VFMADD231PS(Mem{Base: starts[r], Index: column, Scale: 4, Disp: 32 * i}, query, sum)
		}
	}
	ADDQ(U32(32), column)
	CMPQ(column, n)
	JL(LabelRef("columns"))

	// These horizontal additions leave row r's total in lane r.
	VHADDPS(sums[1], sums[0], sums[0])
	VHADDPS(sums[3], sums[2], sums[2])
	VHADDPS(sums[2], sums[0], sums[0])
	totals := XMM()
	VEXTRACTF128(U8(1), sums[0], totals)
	VADDPS(sums[0].AsX(), totals, totals)
	VMOVUPS(totals, Mem{Base: dst})

	ADDQ(U32(16), dst)
	ADDQ(U32(32), rows)
	SUBQ(U32(4), count)
	JNZ(LabelRef("rows"))
	endFunction()
}

// emitWeightedSum emits dst[0:n] = Σᵢ weights[i]·rows[i][offset:offset+n]. count must be positive.
func emitWeightedSum(name string, n int) {
	beginFunction(name, weightedSumSignature)
	dst := loadParam("dst")
	weights := loadParam("weights")
	rows := loadParam("rows")
	count := loadParam("count")
	offset := loadParam("offset")

	sums := zeroVectors(n / avx2.lanes())
	Label("row")
	row, weight := GP64(), YMM()
	MOVQ(Mem{Base: rows}, row)
	VBROADCASTSS(Mem{Base: weights}, weight)
	for i, sum := range sums {
		VFMADD231PS(Mem{Base: row, Index: offset, Scale: 4, Disp: 32 * i}, weight, sum)
	}
	ADDQ(U32(4), weights)
	ADDQ(U32(8), rows)
	DECQ(count)
	JNZ(LabelRef("row"))

	for i, sum := range sums {
		VMOVUPS(sum, Mem{Base: dst, Disp: 32 * i})
	}
	endFunction()
}
