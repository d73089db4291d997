package main

// This file has the matrix product of 8-bit weights and 8-bit inputs.
//
// x86 multiplies unsigned bytes by signed ones. So the weights are stored with 128 added, and each block's sums start
// from the correction that takes that away again.

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// byteInstructionSet is a width of vector, and a way to multiply bytes. All give the same bits.
type byteInstructionSet struct {
	instructionSet
	// vnni is set if one instruction adds four products to a sum. Otherwise that takes three.
	vnni bool
}

var byteInstructionSets = []byteInstructionSet{
	{instructionSet: avx2},
	{instructionSet: avx2, vnni: true},
	{instructionSet: avx512},
	{instructionSet: avx512, vnni: true},
}

func (s byteInstructionSet) String() string {
	if s.vnni {
		return s.name + "VNNI"
	}
	return s.name
}

// w8a8Rows returns the most rows of a tile. In AVX-512, a row takes two registers for its sums and two for its totals.
func (s byteInstructionSet) w8a8Rows() int {
	if s.isAVX512() {
		return 7
	}
	return s.tileRows
}

// emitW8A8Tile emits the w8a8 form of [emitTile]. The sums of one block are integers. Each is then multiplied by its
// block's scale, and added to a total in float32.
func emitW8A8Tile(set byteInstructionSet, rows int) {
	beginFunction(fmt.Sprintf("tile%sW8A8x%d", set, rows), tileSignature)
	prefetchOutputs(rows)
	totals := allocateTotals(set.instructionSet, rows)
	for index := range 64 / set.vectorBytes {
		pass := &x86Pass{set: set.instructionSet, format: w8a8, rows: rows, index: index}
		p := &w8a8Pass{x86Pass: pass, vnni: set.vnni, totals: totals}
		p.initPointers()
		p.clearTotals()

		nextBlock := fmt.Sprint("block", index)
		Label(nextBlock)
		p.startSums()
		p.sumBlock()
		p.addSumsToTotals()
		SUBQ(U32(blockSteps), p.stepsLeft)
		JNZ(LabelRef(nextBlock))

		p.storeTotals()
	}
	endFunction()
}

// allocateTotals returns two places for each row. AVX2 has no registers to spare, so there they are on the stack.
func allocateTotals(set instructionSet, rows int) [][2]Op {
	totals := make([][2]Op, rows)
	if set.isAVX512() {
		for row := range totals {
			totals[row] = [2]Op{ZMM(), ZMM()}
		}
		return totals
	}

	// Each row gets one whole cache line.
	first := Mem{Base: GP64()}
	LEAQ(AllocLocal((rows+1)*cacheLine).Offset(cacheLine-1), first.Base)
	ANDQ(I8(-cacheLine), first.Base)
	for row := range totals {
		totals[row] = [2]Op{first.Offset(row * cacheLine), first.Offset(row*cacheLine + set.vectorBytes)}
	}
	return totals
}

type w8a8Pass struct {
	*x86Pass
	vnni   bool
	totals [][2]Op
}

func (p *w8a8Pass) clearTotals() {
	zero := p.set.zeroVector()
	for _, totals := range p.totals {
		VMOVUPS(zero, totals[0])
		VMOVUPS(zero, totals[1])
	}
}

// startSums sets each row's sums to its block's correction.
func (p *w8a8Pass) startSums() {
	p.sums = make([][2]reg.VecVirtual, p.rows)
	for row := range p.sums {
		for j := range p.sums[row] {
			p.sums[row][j] = p.set.newVector()
			VBROADCASTSS(p.input(row, 0).Offset(correctionOffset), p.sums[row][j])
		}
	}
}

// sumBlock adds a block's products to the sums. It leaves each pointer into x at the block's scale.
func (p *w8a8Pass) sumBlock() {
	turnsLeft := GP64()
	MOVQ(U32(blockSteps/unroll), turnsLeft)
	nextTurn := fmt.Sprint("steps", p.index)
	Label(nextTurn)
	if p.index == 0 {
		p.prefetchNextPanel()
	}
	for i := range unroll {
		weights := p.loadWeights(i)
		for row, sums := range p.sums {
			x := p.set.newVector()
			VBROADCASTSS(p.input(row, i), x)
			p.addProducts(sums[0], weights[0], x)
			p.addProducts(sums[1], weights[1], x)
		}
	}
	ADDQ(U32(unroll*w8a8.stepBytes()), p.panel)
	p.advanceInputs(4 * unroll)
	DECQ(turnsLeft)
	JNZ(LabelRef(nextTurn))
}

// addProducts adds to each lane of sum the products of that lane's four weights and four inputs.
func (p *w8a8Pass) addProducts(sum, weights, x reg.VecVirtual) {
	if p.vnni {
		VPDPBUSD(x, weights, sum)
		return
	}
	// VPMADDUBSW adds the products in pairs, and saturates at 32,767. The inputs are scaled so that it never does.
	products := p.set.newVector()
	VPMADDUBSW(x, weights, products)
	VPMADDWD(constantVector(0x00010001, false), products, products)
	VPADDD(products, sum, sum)
}

// addSumsToTotals ends a block, and moves each pointer into x on to the next.
func (p *w8a8Pass) addSumsToTotals() {
	for row, totals := range p.totals {
		scale := p.set.newVector()
		VBROADCASTSS(p.input(row, 0), scale)
		for j, sum := range p.sums[row] {
			VCVTDQ2PS(sum, sum)
			if IsMem(totals[j]) {
				VFMADD213PS(totals[j], scale, sum)
				VMOVUPS(sum, totals[j])
			} else {
				VFMADD231PS(scale, sum, totals[j])
			}
		}
	}
	p.advanceInputs(roundedBytes - scaleOffset)
}

// storeTotals writes total·outputScale + bias to dst. The panel's pointer has reached those scales.
func (p *w8a8Pass) storeTotals() {
	bias := loadArray("bias")
	var scales, biases [2]reg.VecVirtual
	for j, offset := range p.outputOffsets() {
		scales[j], biases[j] = p.set.newVector(), p.set.newVector()
		VMOVUPS(Mem{Base: p.panel, Disp: offset}, scales[j])
		VMOVUPS(bias.Offset(offset), biases[j])
	}

	dst := loadArray("dst")
	stride := loadParam("dstStride")
	for _, totals := range p.totals {
		for j, offset := range p.outputOffsets() {
			total := p.set.inRegister(totals[j])
			VFMADD213PS(biases[j], scales[j], total)
			VMOVUPS(total, dst.Offset(offset))
		}
		LEAQ(dst.Idx(stride, 4), dst.Base)
	}
}
