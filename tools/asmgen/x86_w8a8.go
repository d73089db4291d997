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

// emitW8A8Tile emits the w8a8 form of [emitTile]. The sums of one block are integers, and fill the registers. Each is
// then multiplied by its block's scale and added to a total in float32, which is kept in dst.
func emitW8A8Tile(set byteInstructionSet, rows int) {
	beginFunction(fmt.Sprintf("tile%sW8A8x%d", set, rows), tileSignature)
	for index := range 64 / set.vectorBytes {
		pass := &x86Pass{set: set.instructionSet, format: w8a8, rows: rows, index: index}
		p := &w8a8Pass{x86Pass: pass, vnni: set.vnni}
		p.initPointers()
		p.clearTotals()

		nextBlock := fmt.Sprint("block", index)
		Label(nextBlock)
		p.startSums()
		p.sumBlock()
		p.addSumsToTotals()
		SUBQ(U32(blockSteps), p.stepsLeft)
		JNZ(LabelRef(nextBlock))

		p.scaleTotals()
	}
	endFunction()
}

type w8a8Pass struct {
	*x86Pass
	vnni bool
}

// eachRow calls emit with each row's number, and the places of its two vectors of totals.
func (p *w8a8Pass) eachRow(emit func(row int, totals [2]Mem)) {
	dst := loadArray("dst")
	stride := loadParam("dstStride")
	offsets := p.outputOffsets()
	for row := range p.rows {
		emit(row, [2]Mem{dst.Offset(offsets[0]), dst.Offset(offsets[1])})
		LEAQ(dst.Idx(stride, 4), dst.Base)
	}
}

func (p *w8a8Pass) clearTotals() {
	zero := p.set.newVector()
	VXORPS(zero, zero, zero)
	p.eachRow(func(_ int, totals [2]Mem) {
		VMOVUPS(zero, totals[0])
		VMOVUPS(zero, totals[1])
	})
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
	p.eachRow(func(row int, totals [2]Mem) {
		scale := p.set.newVector()
		VBROADCASTSS(p.input(row, 0), scale)
		for j, sum := range p.sums[row] {
			VCVTDQ2PS(sum, sum)
			VFMADD213PS(totals[j], scale, sum)
			VMOVUPS(sum, totals[j])
		}
	})
	p.advanceInputs(roundedBytes - scaleOffset)
}

// scaleTotals replaces each total by total·outputScale + bias. The panel's pointer has reached those scales.
func (p *w8a8Pass) scaleTotals() {
	bias := loadArray("bias")
	var scales, biases [2]reg.VecVirtual
	for j, offset := range p.outputOffsets() {
		scales[j], biases[j] = p.set.newVector(), p.set.newVector()
		VMOVUPS(Mem{Base: p.panel, Disp: offset}, scales[j])
		VMOVUPS(bias.Offset(offset), biases[j])
	}
	p.eachRow(func(_ int, totals [2]Mem) {
		for j, place := range totals {
			total := p.set.newVector()
			VMOVUPS(place, total)
			VFMADD213PS(biases[j], scales[j], total)
			VMOVUPS(total, place)
		}
	})
}
