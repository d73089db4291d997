package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func zeroed(count int) []reg.VecVirtual {
	sums := make([]reg.VecVirtual, count)
	for i := range sums {
		sums[i] = YMM()
		VXORPS(sums[i], sums[i], sums[i])
	}
	return sums
}

// dots emits dst[i] = q · rows[i][offset:] for count ≥ 1 rows and n a positive multiple of 32.
func dots() {
	begin("dotsRows", dotsSignature)
	dst, q, n := Load(Param("dst"), GP64()), Load(Param("q"), GP64()), Load(Param("n"), GP64())
	rows, count, offset := Load(Param("rows"), GP64()), Load(Param("count"), GP64()), Load(Param("offset"), GP64())

	Label("row")
	row, j := GP64(), GP64()
	MOVQ(Mem{Base: rows}, row)
	LEAQ(Mem{Base: row, Index: offset, Scale: 4}, row)
	XORQ(j, j)
	sums := zeroed(4)
	Label("column")
	for i, sum := range sums {
		v := YMM()
		VMOVUPS(Mem{Base: q, Index: j, Scale: 4, Disp: 32 * i}, v)
		VFMADD231PS(Mem{Base: row, Index: j, Scale: 4, Disp: 32 * i}, v, sum)
	}
	ADDQ(U32(32), j)
	CMPQ(j, n)
	JL(LabelRef("column"))
	VADDPS(sums[1], sums[0], sums[0])
	VADDPS(sums[3], sums[2], sums[2])
	VADDPS(sums[2], sums[0], sums[0])
	VMOVSS(across(sums[0], VADDPS), Mem{Base: dst})
	ADDQ(U32(4), dst)
	ADDQ(U32(8), rows)
	DECQ(count)
	JNZ(LabelRef("row"))
	VZEROUPPER()
	RET()
}

// mix emits dst[0:32] = Σᵢ weights[i]·rows[i][offset:offset+32] for count ≥ 1 rows.
func mix() {
	begin("mixRows", mixSignature)
	dst, weights := Load(Param("dst"), GP64()), Load(Param("weights"), GP64())
	rows, count, offset := Load(Param("rows"), GP64()), Load(Param("count"), GP64()), Load(Param("offset"), GP64())

	sums := zeroed(4)
	Label("row")
	row, w := GP64(), YMM()
	MOVQ(Mem{Base: rows}, row)
	VBROADCASTSS(Mem{Base: weights}, w)
	for i, sum := range sums {
		VFMADD231PS(Mem{Base: row, Index: offset, Scale: 4, Disp: 32 * i}, w, sum)
	}
	ADDQ(U32(4), weights)
	ADDQ(U32(8), rows)
	DECQ(count)
	JNZ(LabelRef("row"))
	for i, sum := range sums {
		VMOVUPS(sum, Mem{Base: dst, Disp: 32 * i})
	}
	VZEROUPPER()
	RET()
}
