package main

// This file has the kernels that rotate blocks of 64 values, and round them to 8 bits.

import (
	"fmt"
	"math"
	"math/bits"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// x86Block is a block in registers.
type x86Block struct {
	set    instructionSet
	x, dst Mem

	vectors []reg.VecVirtual
	// largest has the block's largest pair in every lane.
	largest reg.VecVirtual
}

// emitRotate emits a function that stores each block of x, rotated, in dst.
func emitRotate() {
	emitBlockLoops("rotateSIMD", avx2, 4*blockSize, (*x86Block).storeFloats)
}

// emitRoundBlocks emits a function that stores each block of x, rotated and rounded, in dst.
func emitRoundBlocks(set instructionSet) {
	name := "roundBlocksSIMD"
	if set.isAVX512() {
		name = "roundBlocksAVX512"
	}
	emitBlockLoops(name, set, roundedBytes,
		(*x86Block).findLargestPair, (*x86Block).round, (*x86Block).storeCorrection, (*x86Block).storeBytes)
}

// emitBlockLoops emits a function that loads and rotates each block of x, and then takes it through more stages.
// Those must write dstBytes for it.
func emitBlockLoops(name string, set instructionSet, dstBytes int, more ...func(*x86Block)) {
	beginFunction(name, blocksSignature)
	dst := loadArray("dst")
	x := loadArray("x")
	blocksLeft := loadParam("blocks")
	stages := append([]func(*x86Block){(*x86Block).load, (*x86Block).rotateLanes, (*x86Block).rotateVectors}, more...)

	// Each stage waits for the one before. So if the registers hold several blocks, those take turns.
	counts := []int{1}
	if set.isAVX512() {
		counts = []int{3, 1}
	}
	for _, count := range counts {
		loop, done := fmt.Sprint("by", count), fmt.Sprint("after", count)
		Label(loop)
		CMPQ(blocksLeft, U32(count))
		JL(LabelRef(done))

		blocks := make([]x86Block, count)
		for i := range blocks {
			blocks[i] = x86Block{set: set, x: x.Offset(4 * blockSize * i), dst: dst.Offset(dstBytes * i)}
		}
		for _, stage := range stages {
			for i := range blocks {
				stage(&blocks[i])
			}
		}

		ADDQ(U32(4*blockSize*count), x.Base)
		ADDQ(U32(dstBytes*count), dst.Base)
		SUBQ(U32(count), blocksLeft)
		JMP(LabelRef(loop))
		Label(done)
	}
	endFunction()
}

func (b *x86Block) load() {
	for offset := 0; offset < 4*blockSize; offset += b.set.vectorBytes {
		b.vectors = append(b.vectors, b.set.inRegister(b.x.Offset(offset)))
	}
}

func (b *x86Block) storeFloats() {
	for i, v := range b.vectors {
		VMOVUPS(v, b.dst.Offset(b.set.vectorBytes*i))
	}
}

// laneDistances returns the powers of two that are less than the number of lanes.
func (b *x86Block) laneDistances() []int {
	return []int{1, 2, 4, 8}[:bits.TrailingZeros(uint(b.set.lanes()))]
}

// swapLanes returns a new register, in which each lane has changed places with the one at a distance.
func (b *x86Block) swapLanes(v reg.VecVirtual, distance int) reg.VecVirtual {
	const swapNeighbours, swapHalves = U8(0b10_11_00_01), U8(0b01_00_11_10) // of four parts
	swapped := b.set.newVector()
	switch {
	case distance == 1:
		VPSHUFD(swapNeighbours, v, swapped)
	case distance == 2:
		VPSHUFD(swapHalves, v, swapped)
	case !b.set.isAVX512():
		VPERM2F128(U8(1), v, v, swapped)
	case distance == 4:
		VSHUFF32X4(swapNeighbours, v, v, swapped)
	default:
		VSHUFF32X4(swapHalves, v, v, swapped)
	}
	return swapped
}

// rotateLanes does the butterflies between the lanes of each register. A lane becomes partner + sign·itself, where the
// sign is 1 for the first of two partners and −1 for the second.
func (b *x86Block) rotateLanes() {
	for _, distance := range b.laneDistances() {
		lanes := make([]uint32, b.set.lanes())
		for lane := range lanes {
			isSecond := lane / distance % 2
			lanes[lane] = math.Float32bits(float32(1 - 2*isSecond))
		}
		signs := b.set.inRegister(lanesVector(lanes))
		for _, v := range b.vectors {
			VFMADD132PS(signs, b.swapLanes(v, distance), v)
		}
	}
}

// rotateVectors does the butterflies between registers.
func (b *x86Block) rotateVectors() {
	for distance := 1; distance < len(b.vectors); distance *= 2 {
		for i := range b.vectors {
			if i&distance == 0 {
				first, second, difference := b.vectors[i], b.vectors[i+distance], b.set.newVector()
				VSUBPS(second, first, difference)
				VADDPS(second, first, first)
				b.vectors[i+distance] = difference
			}
		}
	}
}

// findLargestPair finds the largest |a| + |b| of two neighbours, or leastPair if that is more.
func (b *x86Block) findLargestPair() {
	const evenLanes, oddLanes = U8(0b10_00_10_00), U8(0b11_01_11_01)
	largest := b.set.inRegister(floatVector(leastPair))
	for i := 0; i < len(b.vectors); i += 2 {
		even, odd := b.set.newVector(), b.set.newVector()
		VSHUFPS(evenLanes, b.vectors[i+1], b.vectors[i], even)
		VSHUFPS(oddLanes, b.vectors[i+1], b.vectors[i], odd)
		VANDPS(constantVector(1<<31-1, false), even, even)
		VANDPS(constantVector(1<<31-1, false), odd, odd)
		VADDPS(odd, even, even)
		VMAXPS(even, largest, largest) // With the operands in this order, a NaN in the block is kept.
	}
	for _, distance := range b.laneDistances() {
		VMAXPS(b.swapLanes(largest, distance), largest, largest)
	}
	b.largest = largest
}

// round stores the block's scale, and divides the values by it to give integers.
func (b *x86Block) round() {
	factor := b.set.inRegister(floatVector(pairLimit))
	VDIVPS(b.largest, factor, factor)
	for _, v := range b.vectors {
		VMULPS(factor, v, v)
		VCVTPS2DQ(v, v)
	}
	VMULPS(floatVector(1.0/pairLimit), b.largest, b.largest)
	VMOVSS(b.largest.AsX(), b.dst.Offset(scaleOffset))
}

// storeCorrection stores −128 times the sum of a block of integers.
func (b *x86Block) storeCorrection() {
	total := b.set.zeroVector()
	for _, v := range b.vectors {
		VPSUBD(v, total, total)
	}
	for _, distance := range b.laneDistances() {
		VPADDD(b.swapLanes(total, distance), total, total)
	}
	VPSLLD(U8(7), total, total)
	VMOVSS(total.AsX(), b.dst.Offset(correctionOffset))
}

// storeBytes stores a block of integers as bytes.
func (b *x86Block) storeBytes() {
	// Packing works on each 16 bytes of a register apart. This order of its words puts the values back in sequence.
	words := make([]uint32, b.set.lanes())
	parts := len(words) / 4
	for i := range words {
		words[i] = uint32(i%parts*4 + i/parts)
	}
	order := b.set.inRegister(lanesVector(words))

	for first := 0; first < len(b.vectors); first += 4 {
		four := b.vectors[first:]
		VPACKSSDW(four[1], four[0], four[0])
		VPACKSSDW(four[3], four[2], four[2])
		VPACKSSWB(four[2], four[0], four[0])
		VPERMD(four[0], order, four[0])
		VMOVUPS(four[0], b.dst.Offset(first*b.set.lanes()))
	}
}
