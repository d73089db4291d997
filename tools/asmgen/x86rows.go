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

// dots emits dst[i] = q · rows[i][offset:], for count a positive multiple of 4 and n one of 32.
func dots() {
	begin("dotsRows", dotsSignature)
	dst, q, n := Load(Param("dst"), GP64()), Load(Param("q"), GP64()), Load(Param("n"), GP64())
	rows, count, offset := Load(Param("rows"), GP64()), Load(Param("count"), GP64()), Load(Param("offset"), GP64())

	Label("rows")
	sums, j := zeroed(4), GP64()
	var starts [4]reg.GPVirtual
	for r := range starts {
		starts[r] = GP64()
		MOVQ(Mem{Base: rows, Disp: 8 * r}, starts[r])
		LEAQ(Mem{Base: starts[r], Index: offset, Scale: 4}, starts[r])
	}
	XORQ(j, j)
	Label("columns")
	for i := range 4 {
		v := inRegister(Mem{Base: q, Index: j, Scale: 4, Disp: 32 * i})
		for r, sum := range sums {
			VFMADD231PS(Mem{Base: starts[r], Index: j, Scale: 4, Disp: 32 * i}, v, sum)
		}
	}
	ADDQ(U32(32), j)
	CMPQ(j, n)
	JL(LabelRef("columns"))
	VHADDPS(sums[1], sums[0], sums[0])
	VHADDPS(sums[3], sums[2], sums[2])
	VHADDPS(sums[2], sums[0], sums[0])
	total := XMM()
	VEXTRACTF128(U8(1), sums[0], total)
	VADDPS(sums[0].AsX(), total, total)
	VMOVUPS(total, Mem{Base: dst})
	ADDQ(U32(16), dst)
	ADDQ(U32(32), rows)
	SUBQ(U32(4), count)
	JNZ(LabelRef("rows"))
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
