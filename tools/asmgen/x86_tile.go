package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	cacheLine = 64 // bytes
	// unroll is the number of steps that a tile's main loop takes at a time.
	unroll = 4
	// prefetchSteps is how far ahead in its own panel a tile asks for weights.
	prefetchSteps = 16
	// rowsPerPointer rows of x are read through one pointer, at 0, 1 and 2 strides from it. That saves registers.
	rowsPerPointer = 3
)

// emitTile emits dst[r, :] = bias + Σₖ x[r, k]·panel[k, :], for a fixed number of rows and one panel of 32 outputs.
// Every output is one chain of fused multiply-adds in the order of k, so its bits depend on neither the number of rows
// nor the width of a vector.
//
// In int8, a value of x is a pair of int16 and the sums are exact. Each row of x ends with its scale, and the panel
// ends with those of its outputs.
func emitTile(set instructionSet, f format, rows int) {
	beginFunction(fmt.Sprintf("tile%s%sx%d", set.name, f, rows), tileSignature)
	prefetchOutputs(rows)

	// A pass has two vectors of sums for each row. That is the whole panel in AVX-512, and half of it in AVX2.
	passes := 64 / set.vectorBytes
	for index := range passes {
		p := &x86Pass{set: set, format: f, rows: rows, index: index}
		p.initSums()
		p.initPointers()
		p.loop()
		p.store()
	}
	endFunction()
}

// prefetchOutputs asks for the rows of dst. Otherwise the stores at the end would wait for memory, with nothing else
// to do meanwhile.
func prefetchOutputs(rows int) {
	dst := loadParam("dst")
	stride := loadParam("dstStride")
	for range rows {
		PREFETCHT0(Mem{Base: dst})
		PREFETCHT0(Mem{Base: dst, Disp: cacheLine})
		LEAQ(Mem{Base: dst, Index: stride, Scale: 4}, dst)
	}
}

// x86Pass is one pass of a tile over its panel.
type x86Pass struct {
	set    instructionSet
	format format
	rows   int
	index  int

	// sums has two registers for each row.
	sums [][2]reg.VecVirtual
	// highMask selects the bfloat16 in the high half of each word.
	highMask reg.VecVirtual

	// inputs has a pointer into x for each rowsPerPointer rows, and xStride is in bytes.
	inputs  []reg.Register
	xStride reg.Register

	bias, panel, prefetch, stepsLeft reg.Register
}

// outputOffsets returns where the outputs of the two registers lie in a row of dst, in bytes.
func (p *x86Pass) outputOffsets() [2]int {
	size := p.set.vectorBytes
	if p.format == bf16 {
		// A word holds outputs j and j+16.
		return [2]int{p.index * size, p.index*size + 64}
	}
	return [2]int{2 * p.index * size, (2*p.index + 1) * size}
}

// initSums starts the sums from the bias. In int8 they are integers, and start from 0.
func (p *x86Pass) initSums() {
	p.bias = loadParam("bias")
	p.sums = make([][2]reg.VecVirtual, p.rows)
	for r := range p.sums {
		for j, offset := range p.outputOffsets() {
			sum := p.set.newVector()
			if p.format == i8 {
				VXORPS(sum, sum, sum)
			} else {
				VMOVUPS(Mem{Base: p.bias, Disp: offset}, sum)
			}
			p.sums[r][j] = sum
		}
	}
}

// initPointers loads the other registers that the loop needs.
func (p *x86Pass) initPointers() {
	p.xStride = loadParam("xStride")
	SHLQ(U8(2), p.xStride)
	p.inputs = []reg.Register{loadParam("x")}
	for len(p.inputs)*rowsPerPointer < p.rows {
		next := GP64()
		LEAQ(Mem{Base: p.inputs[len(p.inputs)-1], Index: p.xStride, Scale: 2}, next)
		ADDQ(p.xStride, next)
		p.inputs = append(p.inputs, next)
	}
	p.panel = loadParam("panel")
	p.prefetch = loadParam("prefetch")
	p.stepsLeft = loadParam("steps")

	if p.format == bf16 {
		p.highMask = p.set.newVector()
		word, lane := GP32(), XMM()
		MOVL(U32(0xffff0000), word)
		VMOVD(word, lane)
		VPBROADCASTD(lane, p.highMask)
	}
}

// input returns the value of a row that is i steps ahead of the pointers.
func (p *x86Pass) input(row, i int) Mem {
	address := Mem{Base: p.inputs[row/rowsPerPointer], Disp: 4 * i}
	if strides := row % rowsPerPointer; strides > 0 {
		return address.Idx(p.xStride, uint8(strides))
	}
	return address
}

// loop emits the unrolled main loop, and then a loop over the steps that are left.
func (p *x86Pass) loop() {
	label := func(name string) string { return fmt.Sprint(name, p.index) }

	SUBQ(U32(unroll), p.stepsLeft)
	JL(LabelRef(label("tail")))
	Label(label("unrolled"))
	if p.index == 0 {
		p.prefetchNextPanel()
	}
	p.accumulate(unroll)
	SUBQ(U32(unroll), p.stepsLeft)
	JGE(LabelRef(label("unrolled")))

	Label(label("tail"))
	ADDQ(U32(unroll), p.stepsLeft)
	JZ(LabelRef(label("done")))
	Label(label("single"))
	p.accumulate(1)
	DECQ(p.stepsLeft)
	JNZ(LabelRef(label("single")))
	Label(label("done"))
}

// prefetchNextPanel asks for one step of the next panel. It runs once for every four steps of this panel, so each tile
// brings a quarter of the next one in from main memory.
func (p *x86Pass) prefetchNextPanel() {
	stepBytes := p.format.stepBytes()
	for offset := 0; offset < stepBytes; offset += cacheLine {
		PREFETCHT1(Mem{Base: p.prefetch, Disp: offset})
	}
	ADDQ(U32(stepBytes), p.prefetch)
}

// accumulate adds the products of some steps to the sums, and moves the pointers past those steps.
func (p *x86Pass) accumulate(steps int) {
	for i := range steps {
		weights := p.loadWeights(i)
		for r := range p.sums {
			x := p.set.newVector()
			VBROADCASTSS(p.input(r, i), x)
			for j, sum := range p.sums[r] {
				if p.format == i8 {
					product := p.set.newVector()
					VPMADDWD(x, weights[j], product)
					VPADDD(product, sum, sum)
				} else {
					VFMADD231PS(x, weights[j], sum)
				}
			}
		}
	}
	ADDQ(U32(steps*p.format.stepBytes()), p.panel)
	p.advanceInputs(4 * steps)
}

func (p *x86Pass) advanceInputs(bytes int) {
	for _, pointer := range p.inputs {
		ADDQ(U32(bytes), pointer)
	}
}

// loadWeights reads the step that is i ahead of the panel's pointer, as float32, pairs of int16 or bytes.
func (p *x86Pass) loadWeights(i int) [2]reg.VecVirtual {
	stepBytes := p.format.stepBytes()
	step := Mem{Base: p.panel, Disp: i * stepBytes}
	later := step.Offset(prefetchSteps * stepBytes)
	if stepBytes > cacheLine && p.set.vectorBytes == cacheLine {
		// Only here does one pass read two cache lines of each step.
		PREFETCHT0(later.Offset(cacheLine))
	}
	PREFETCHT0(later.Offset(p.index * stepBytes / 2))

	weights := [2]reg.VecVirtual{p.set.newVector(), p.set.newVector()}
	offsets := p.outputOffsets()
	switch p.format {
	case f32, w8a8:
		VMOVUPS(step.Offset(offsets[0]), weights[0])
		VMOVUPS(step.Offset(offsets[1]), weights[1])
	case bf16:
		VMOVUPS(step.Offset(offsets[0]), weights[1])
		VPSLLD(U8(16), weights[1], weights[0])
		VANDPS(p.highMask, weights[1], weights[1])
	case i8:
		VPMOVSXBW(step.Offset(offsets[0]/2), weights[0])
		VPMOVSXBW(step.Offset(offsets[1]/2), weights[1])
	}
	return weights
}

// store writes the sums to dst.
func (p *x86Pass) store() {
	dst := loadParam("dst")
	stride := loadParam("dstStride")
	for r := range p.sums {
		for j, offset := range p.outputOffsets() {
			sum := p.sums[r][j]
			if p.format == i8 {
				p.dequantize(sum, r, offset)
			}
			VMOVUPS(sum, Mem{Base: dst, Disp: offset})
		}
		LEAQ(Mem{Base: dst, Index: stride, Scale: 4}, dst)
	}
}

// dequantize replaces a vector of sums by sum·rowScale·outputScale + bias. After the last step, the pointers into the
// row and the panel have reached those scales.
func (p *x86Pass) dequantize(sum reg.VecVirtual, row, offset int) {
	scale := p.set.newVector()
	VCVTDQ2PS(sum, sum)
	VBROADCASTSS(p.input(row, 0), scale)
	VMULPS(scale, sum, sum)
	VMOVUPS(Mem{Base: p.panel, Disp: offset}, scale)
	VFMADD213PS(Mem{Base: p.bias, Disp: offset}, scale, sum)
}

// emitPeak emits n rounds of twelve independent multiply-adds on registers alone. No kernel can be faster, so a
// benchmark compares the tiles with it.
func emitPeak(set instructionSet) {
	beginFunction("peak"+set.name, "(n int)")
	remaining := loadParam("n")
	zero := set.newVector()
	VXORPS(zero, zero, zero)
	var sums [12]reg.VecVirtual
	for i := range sums {
		sums[i] = set.newVector()
		VMOVUPS(zero, sums[i])
	}

	Label("next")
	for _, sum := range sums {
		VFMADD231PS(zero, zero, sum)
	}
	DECQ(remaining)
	JNZ(LabelRef("next"))
	endFunction()
}
