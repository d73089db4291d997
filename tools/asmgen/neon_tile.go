package main

// This file has the Arm form of the kernel that x86_tile.go describes. It takes a panel in two passes of 16 outputs,
// and uses the registers as follows:
//
//	R0 to R6  dst, dstStride, x, xStride, panel, steps and bias
//	R7        the current step of the panel
//	R8        the number of steps left, and then the current row of dst
//	R9+r      the current input of row r
//	V0 to V3  inputs and scratch
//	V4 to V7  the weights of one step
//	V8 up     the sums, in four registers for each row

import "fmt"

// sumRegister returns the register for the j-th four outputs of a row.
func sumRegister(row, j int) int { return 8 + 4*row + j }

// inputPointer returns the general register that walks along a row of x.
func inputPointer(row int) int { return 9 + row }

// neonPass is the half of a tile that computes 16 of the outputs.
type neonPass struct {
	*neon
	format format
	rows   int
	// panelOffset is where in each step the pass's weights begin, in bytes.
	panelOffset int
	// outputOffsets is where each four of its outputs lie in a row of dst, in bytes.
	outputOffsets [4]int
}

// newPass describes the first or the second half of a tile.
func (n *neon) newPass(f format, rows, half int) neonPass {
	p := neonPass{neon: n, format: f, rows: rows, panelOffset: half * f.stepBytes() / 2}
	p.outputOffsets = [4]int{64 * half, 64*half + 16, 64*half + 32, 64*half + 48}
	if f == bf16 {
		// A word holds outputs j and j+16.
		p.outputOffsets = [4]int{32 * half, 32*half + 16, 32*half + 64, 32*half + 80}
	}
	return p
}

func (n *neon) tile(f format, rows int) {
	name := fmt.Sprintf("tileNEON%sx%d", f, rows)
	n.function(name, tileSignature, 64, "dst", "dstStride", "x", "xStride", "panel", "steps", "bias")
	if f == bf16 {
		// V2 gets the mask for the high half of a word.
		n.line("MOVW $0xffff0000, R7")
		n.line("VDUP R7, V2.S4")
	}
	for half := range 2 {
		p := n.newPass(f, rows, half)
		p.initPointers()
		p.initSums()
		n.loop(fmt.Sprint("half", half), "R8", 1, func() {
			p.loadWeights()
			p.accumulate()
		})
		p.store()
	}
	n.line("RET")
}

// initPointers points to the start of the panel and of each row of x, and counts the steps.
func (p neonPass) initPointers() {
	p.line("ADD $%d, R4, R7", p.panelOffset)
	p.line("MOVD R5, R8")
	p.line("MOVD R2, R9")
	for r := 1; r < p.rows; r++ {
		p.line("ADD R3<<2, R%d, R%d", inputPointer(r-1), inputPointer(r))
	}
}

// initSums starts the sums from the bias. In int8 they are integers, and start from 0.
func (p neonPass) initSums() {
	if p.format == i8 {
		p.clearSums()
		return
	}
	for r := range p.rows {
		for j, offset := range p.outputOffsets {
			p.line("FMOVQ %d(R6), F%d", offset, sumRegister(r, j))
		}
	}
}

func (p neonPass) clearSums() {
	for r := range p.rows {
		for j := range p.outputOffsets {
			p.zero(sumRegister(r, j))
		}
	}
}

// loadWeights reads one step of the panel into V4 to V7, as float32, int16 or bytes.
func (p neonPass) loadWeights() {
	switch p.format {
	case f32, w8a8:
		p.line("VLD1 (R7), [V4.S4, V5.S4, V6.S4, V7.S4]")
	case bf16:
		p.line("VLD1 (R7), [V6.S4, V7.S4]")
		for j := range 2 {
			p.line("VSHL $16, V%d.S4, V%d.S4", 6+j, 4+j)
			p.encode("and", 6+j, 6+j, 2)
		}
	case i8:
		// VLD2 separates the weights of the step's first input from those of its second.
		p.line("VLD2 (R7), [V2.B16, V3.B16]")
		for j := range 2 {
			p.encode("sxtl", 4+2*j, 2+j)
			p.encode("sxtl2", 5+2*j, 2+j)
		}
	}
	p.line("ADD $%d, R7", p.format.stepBytes())
}

// accumulate multiplies the weights by the next input of each row, and adds the products to the row's sums.
func (p neonPass) accumulate() {
	for r := range p.rows {
		input := r % 2 // V0 and V1 in turn
		p.line("FMOVS.P 4(R%d), F%d", inputPointer(r), input)
		if p.format != i8 {
			for j := range 4 {
				p.encode("fmla.lane0", sumRegister(r, j), 4+j, input)
			}
			continue
		}
		// The input is two int16. V4 and V5 have the weights of the first, and V6 and V7 those of the second.
		for lane := range 2 {
			for j := range 2 {
				weights := 4 + 2*lane + j
				p.encode(fmt.Sprint("smlal.lane", lane), sumRegister(r, 2*j), weights, input)
				p.encode(fmt.Sprint("smlal2.lane", lane), sumRegister(r, 2*j+1), weights, input)
			}
		}
	}
}

// store writes the sums to dst.
func (p neonPass) store() {
	p.line("MOVD R0, R8")
	for r := range p.rows {
		for j, offset := range p.outputOffsets {
			result := sumRegister(r, j)
			if p.format == i8 {
				result = p.dequantize(r, j)
			}
			p.line("FMOVQ F%d, %d(R8)", result, offset)
		}
		p.line("ADD R1<<2, R8")
	}
}

// dequantize computes sum·rowScale·outputScale + bias for four outputs, and returns the register that holds them.
// After the last step, the pointers into the row and the panel have reached those scales.
func (p neonPass) dequantize(row, j int) int {
	const rowScale, outputScales, result = 0, 1, 2
	sum, offset := sumRegister(row, j), p.outputOffsets[j]
	p.line("FMOVS (R%d), F%d", inputPointer(row), rowScale)
	p.line("FMOVQ %d(R7), F%d", offset-p.panelOffset, outputScales)
	p.line("FMOVQ %d(R6), F%d", offset, result)
	p.encode("scvtf", sum, sum)
	p.encode("fmul.lane0", sum, sum, rowScale)
	p.encode("fmla", result, sum, outputScales)
	return result
}
