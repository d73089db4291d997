package main

import "fmt"

// tile is the Arm form of [tile]. It takes 16 outputs at a time, with row r's sums in V(8+4r) and the next three.
func (n *neon) tile(f format, rows int) {
	n.begin(fmt.Sprintf("tileNEON%sx%d", f, rows), tileSignature, 64, "dst", "dstStride", "x", "xStride", "panel", "k", "bias")
	for half := range 2 {
		// places has the byte offset of each four outputs.
		places := [4]int{64 * half, 64*half + 16, 64*half + 32, 64*half + 48}
		if f == bf16 {
			places = [4]int{32 * half, 32*half + 16, 32*half + 64, 32*half + 80}
			n.line("MOVW $0xffff0000, R7")
			n.line("VDUP R7, V2.S4")
		}
		n.line("MOVD R2, R9")
		for r := range rows {
			for j, place := range places {
				if f == i8 {
					n.zero(8 + 4*r + j)
				} else {
					n.line("FMOVQ %d(R6), F%d", place, 8+4*r+j)
				}
			}
			if r > 0 {
				n.line("ADD R3<<2, R%d, R%d", 8+r, 9+r)
			}
		}
		n.line("ADD $%d, R4, R7", half*f.step()/2)
		n.line("MOVD R5, R8")
		n.repeat(fmt.Sprint("half", half), "R8", 1, func() { n.consume(f, rows) })

		n.line("MOVD R0, R8")
		for r := range rows {
			for j, place := range places {
				sum := 8 + 4*r + j
				if f == i8 {
					n.line("FMOVS (R%d), F0", 9+r)
					n.line("FMOVQ %d(R7), F1", place-half*f.step()/2)
					n.line("FMOVQ %d(R6), F2", place)
					n.do("scvtf", sum, sum)
					n.do("fmul.lane0", sum, sum, 0)
					n.do("fmla", 2, sum, 1)
					sum = 2
				}
				n.line("FMOVQ F%d, %d(R8)", sum, place)
			}
			n.line("ADD R1<<2, R8")
		}
	}
	n.line("RET")
}

// consume takes one step of the panel at R7 into V4 to V7, and multiplies it by the rows at R9 and on.
func (n *neon) consume(f format, rows int) {
	switch f {
	case f32:
		n.line("VLD1 (R7), [V4.S4, V5.S4, V6.S4, V7.S4]")
	case bf16:
		n.line("VLD1 (R7), [V6.S4, V7.S4]")
		for j := range 2 {
			n.line("VSHL $16, V%d.S4, V%d.S4", 6+j, 4+j)
			n.do("and", 6+j, 6+j, 2)
		}
	case i8:
		n.line("VLD2 (R7), [V2.B16, V3.B16]")
		for j := range 2 {
			n.do("sxtl", 4+2*j, 2+j)
			n.do("sxtl2", 5+2*j, 2+j)
		}
	}
	n.line("ADD $%d, R7", f.step())
	for r := range rows {
		n.line("FMOVS.P 4(R%d), F%d", 9+r, r%2)
		for j := 0; j < 4 && f != i8; j++ {
			n.do("fmla.lane0", 8+4*r+j, 4+j, r%2)
		}
		for j := 0; j < 8 && f == i8; j++ {
			n.do(fmt.Sprint([]string{"smlal", "smlal2"}[j%2], ".lane", j/4), 8+4*r+j%4, 4+j/2, r%2)
		}
	}
}

func (n *neon) dots() {
	n.begin("dotsRows", dotsSignature, 48, "dst", "q", "n", "rows", "count", "offset")
	n.repeat("row", "R4", 1, func() {
		n.line("MOVD.P 8(R3), R6")
		n.line("ADD R5<<2, R6")
		n.line("MOVD R1, R7")
		n.line("MOVD R2, R8")
		for j := range 4 {
			n.zero(j)
		}
		n.repeat("column", "R8", 16, func() {
			n.line("VLD1.P 64(R6), [V4.S4, V5.S4, V6.S4, V7.S4]")
			n.line("VLD1.P 64(R7), [V8.S4, V9.S4, V10.S4, V11.S4]")
			for j := range 4 {
				n.do("fmla", j, 4+j, 8+j)
			}
		})
		n.do("fadd", 0, 0, 1)
		n.do("fadd", 2, 2, 3)
		n.do("fadd", 0, 0, 2)
		n.do("faddp", 0, 0, 0)
		n.do("faddp", 0, 0, 0)
		n.line("FMOVS.P F0, 4(R0)")
	})
	n.line("RET")
}

func (n *neon) mix() {
	n.begin("mixRows", mixSignature, 40, "dst", "weights", "rows", "count", "offset")
	for j := range 8 {
		n.zero(j)
	}
	n.repeat("row", "R3", 1, func() {
		n.line("MOVD.P 8(R2), R5")
		n.line("ADD R4<<2, R5")
		n.line("FMOVS.P 4(R1), F16")
		n.line("VLD1.P 64(R5), [V8.S4, V9.S4, V10.S4, V11.S4]")
		n.line("VLD1 (R5), [V12.S4, V13.S4, V14.S4, V15.S4]")
		for j := range 8 {
			n.do("fmla.lane0", j, 8+j, 16)
		}
	})
	n.line("VST1.P [V0.S4, V1.S4, V2.S4, V3.S4], 64(R0)")
	n.line("VST1 [V4.S4, V5.S4, V6.S4, V7.S4], (R0)")
	n.line("RET")
}
