package main

// This file has the Arm form of the kernel that x86_w8a8.go describes. Arm multiplies signed bytes, so the weights are
// stored as they are, and a block's correction is not used. The general registers are those of neon_tile.go, and:
//
//	R15         the number of turns left in a block
//	R19         the current row of dst
//	V0 to V2    scratch
//	V4 to V7    the weights of one step
//	V8 up       the sums, in four registers for each row
//	V3, V28 up  four steps of each row's input

import "fmt"

// neonW8A8Rows is the most rows whose sums and inputs fit in the registers.
const neonW8A8Rows = 5

var inputRegisters = [neonW8A8Rows]int{3, 28, 29, 30, 31}

type neonW8A8Pass struct {
	neonPass
	// hasDot is set if one instruction adds four products to a sum. Otherwise that takes four.
	hasDot bool
}

func (n *neon) w8a8Tile(set string, hasDot bool, rows int) {
	name := fmt.Sprintf("tile%sW8A8x%d", set, rows)
	n.function(name, tileSignature, 64, "dst", "dstStride", "x", "xStride", "panel", "steps", "bias")
	for half := range 2 {
		p := neonW8A8Pass{neonPass: n.newPass(w8a8, rows, half), hasDot: hasDot}
		p.initPointers()
		p.clearTotals()
		n.loop(fmt.Sprint("block", half), "R8", blockSteps, func() {
			p.clearSums()
			n.line("MOVD $%d, R15", blockSteps/4)
			n.loop(fmt.Sprint("steps", half), "R15", 1, p.sumFourSteps)
			p.addSumsToTotals()
		})
		p.scaleTotals()
	}
	n.line("RET")
}

// eachRow calls emit with each row's number, while R19 points to its totals.
func (p neonW8A8Pass) eachRow(emit func(row int)) {
	p.line("MOVD R0, R19")
	for row := range p.rows {
		emit(row)
		p.line("ADD R1<<2, R19")
	}
}

func (p neonW8A8Pass) clearTotals() {
	p.zero(0)
	p.eachRow(func(int) {
		for _, offset := range p.outputOffsets {
			p.line("FMOVQ F0, %d(R19)", offset)
		}
	})
}

func (p neonW8A8Pass) sumFourSteps() {
	for row := range p.rows {
		p.line("FMOVQ.P 16(R%d), F%d", inputPointer(row), inputRegisters[row])
	}
	for step := range 4 {
		p.loadWeights()
		for row := range p.rows {
			p.addProducts(row, step)
		}
	}
}

// addProducts multiplies the weights by one step of a row's input, and adds the products to the row's sums.
func (p neonW8A8Pass) addProducts(row, step int) {
	if p.hasDot {
		for j := range 4 {
			p.encode(fmt.Sprint("sdot.lane", step), sumRegister(row, j), 4+j, inputRegisters[row])
		}
		return
	}
	const input, low, high = 0, 1, 2
	p.line("VDUP V%d.S[%d], V%d.S4", inputRegisters[row], step, input)
	for j := range 4 {
		p.encode("smull", low, 4+j, input)
		p.encode("smull2", high, 4+j, input)
		p.encode("addp", low, low, high)
		p.encode("sadalp", sumRegister(row, j), low)
	}
}

// addSumsToTotals ends a block, and moves each pointer into x on to the next.
func (p neonW8A8Pass) addSumsToTotals() {
	const scale, total = 0, 1
	p.eachRow(func(row int) {
		p.line("FMOVS.P %d(R%d), F%d", roundedBytes-scaleOffset, inputPointer(row), scale)
		for j, offset := range p.outputOffsets {
			sum := sumRegister(row, j)
			p.encode("scvtf", sum, sum)
			p.line("FMOVQ %d(R19), F%d", offset, total)
			p.encode("fmla.lane0", total, sum, scale)
			p.line("FMOVQ F%d, %d(R19)", total, offset)
		}
	})
}

// scaleTotals replaces each total by total·outputScale + bias. The panel's pointer has reached those scales.
func (p neonW8A8Pass) scaleTotals() {
	const total, result = 0, 1
	p.line("VLD1 (R7), [V4.S4, V5.S4, V6.S4, V7.S4]")
	p.eachRow(func(int) {
		for j, offset := range p.outputOffsets {
			p.line("FMOVQ %d(R19), F%d", offset, total)
			p.line("FMOVQ %d(R6), F%d", offset, result)
			p.encode("fmla", result, total, 4+j)
			p.line("FMOVQ F%d, %d(R19)", result, offset)
		}
	})
}
