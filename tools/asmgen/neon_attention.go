package main

// dotRows is the Arm form of [emitDotRows]. It takes one row at a time, with its partial sums in V0 to V3.
func (n *neon) dotRows() {
	n.function("dotRowsSIMD", dotRowsSignature, 48, "dst", "q", "n", "rows", "count", "offset")
	n.loop("row", "R4", 1, func() {
		n.line("MOVD.P 8(R3), R6") // R6 walks along the row
		n.line("ADD R5<<2, R6")
		n.line("MOVD R1, R7") // R7 walks along q
		n.line("MOVD R2, R8")
		for j := range 4 {
			n.zero(j)
		}
		n.loop("column", "R8", 16, func() {
			n.line("VLD1.P 64(R6), [V4.S4, V5.S4, V6.S4, V7.S4]")
			n.line("VLD1.P 64(R7), [V8.S4, V9.S4, V10.S4, V11.S4]")
			for j := range 4 {
				n.encode("fmla", j, 4+j, 8+j)
			}
		})
		n.encode("fadd", 0, 0, 1)
		n.encode("fadd", 2, 2, 3)
		n.encode("fadd", 0, 0, 2)
		n.encode("faddp", 0, 0, 0)
		n.encode("faddp", 0, 0, 0)
		n.line("FMOVS.P F0, 4(R0)")
	})
	n.line("RET")
}

// weightedSum is the Arm form of [emitWeightedSum]. It keeps the 32 sums in V0 to V7.
func (n *neon) weightedSum() {
	n.function("weightedSumSIMD", weightedSumSignature, 40, "dst", "weights", "rows", "count", "offset")
	for j := range 8 {
		n.zero(j)
	}
	n.loop("row", "R3", 1, func() {
		n.line("MOVD.P 8(R2), R5") // R5 walks along the row
		n.line("ADD R4<<2, R5")
		n.line("FMOVS.P 4(R1), F16") // the row's weight
		n.line("VLD1.P 64(R5), [V8.S4, V9.S4, V10.S4, V11.S4]")
		n.line("VLD1 (R5), [V12.S4, V13.S4, V14.S4, V15.S4]")
		for j := range 8 {
			n.encode("fmla.lane0", j, 8+j, 16)
		}
	})
	n.line("VST1.P [V0.S4, V1.S4, V2.S4, V3.S4], 64(R0)")
	n.line("VST1 [V4.S4, V5.S4, V6.S4, V7.S4], (R0)")
	n.line("RET")
}
