package main

// This file has the kernels that rotate blocks of 64 values, and round them to 8 bits. A block fills eight registers.

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type x86Block [8]reg.VecVirtual

// emitRotate emits a function that stores each block of x, rotated, in dst.
func emitRotate() {
	emitBlockLoop("rotateSIMD", 4*blockSize, func(dst Mem, block x86Block) {
		for i, v := range block {
			VMOVUPS(v, dst.Offset(32*i))
		}
	})
}

// emitRoundBlocks emits a function that stores each block of x, rotated and rounded, in dst.
func emitRoundBlocks() {
	// Packing works on each half of a register apart. This order of its words puts the bytes back in sequence.
	order := lanesVector("packedOrder", [8]uint32{0, 4, 1, 5, 2, 6, 3, 7})

	emitBlockLoop("roundBlocksSIMD", roundedBytes, func(dst Mem, block x86Block) {
		largest := largestPair(block)
		scale := YMM()
		VMULPS(floatVector(1.0/pairLimit), largest, scale)
		VMOVSS(scale.AsX(), dst.Offset(scaleOffset))

		factor := inRegister(floatVector(pairLimit))
		VDIVPS(largest, factor, factor)
		for _, v := range block {
			VMULPS(factor, v, v)
			VCVTPS2DQ(v, v)
		}
		storeCorrection(dst.Offset(correctionOffset), block)

		for half := range 2 {
			four := block[4*half:]
			VPACKSSDW(four[1], four[0], four[0])
			VPACKSSDW(four[3], four[2], four[2])
			VPACKSSWB(four[2], four[0], four[0])
			VPERMD(four[0], inRegister(order), four[0])
			VMOVUPS(four[0], dst.Offset(32*half))
		}
	})
}

// emitBlockLoop emits a function that rotates each block of x, and has store write dstBytes for it.
func emitBlockLoop(name string, dstBytes int, store func(dst Mem, block x86Block)) {
	beginFunction(name, blocksSignature)
	dst := loadArray("dst")
	x := loadArray("x")
	blocksLeft := loadParam("blocks")
	signs := butterflySigns(name)

	Label("block")
	var block x86Block
	for i := range block {
		block[i] = inRegister(x.Offset(32 * i))
		rotateLanes(block[i], signs)
	}
	store(dst, rotateVectors(block))
	ADDQ(U32(4*blockSize), x.Base)
	ADDQ(U32(dstBytes), dst.Base)
	DECQ(blocksLeft)
	JNZ(LabelRef("block"))
	endFunction()
}

// butterflySigns returns a vector for each of the distances 1, 2 and 4. Of two lanes that are so far apart, the first
// has 1 and the second has −1.
func butterflySigns(function string) (signs [3]Mem) {
	for stage := range signs {
		var lanes [8]uint32
		for lane := range lanes {
			isSecond := lane >> stage & 1
			lanes[lane] = math.Float32bits(float32(1 - 2*isSecond))
		}
		signs[stage] = lanesVector(fmt.Sprint(function, "Signs", stage), lanes)
	}
	return signs
}

// rotateLanes does the butterflies between the lanes of one register. Each lane becomes partner + sign·itself.
func rotateLanes(v reg.VecVirtual, signs [3]Mem) {
	for stage, sign := range signs {
		VFMADD132PS(sign, swapLanes(v, 1<<stage), v)
	}
}

// swapLanes returns a new register, in which each lane has changed places with the one at a distance of 1, 2 or 4.
func swapLanes(v reg.VecVirtual, distance int) reg.VecVirtual {
	swapped := YMM()
	switch distance {
	case 1:
		VPSHUFD(U8(0b10_11_00_01), v, swapped)
	case 2:
		VPSHUFD(U8(0b01_00_11_10), v, swapped)
	default:
		VPERM2F128(U8(1), v, v, swapped)
	}
	return swapped
}

// rotateVectors does the butterflies between registers, and returns those that have the results.
func rotateVectors(block x86Block) x86Block {
	for distance := 1; distance < len(block); distance *= 2 {
		for i := range block {
			if i&distance == 0 {
				first, second, difference := block[i], block[i+distance], YMM()
				VSUBPS(second, first, difference)
				VADDPS(second, first, first)
				block[i+distance] = difference
			}
		}
	}
	return block
}

// largestPair returns the largest |a| + |b| of two neighbours, and at least leastPair, in every lane.
func largestPair(block x86Block) reg.VecVirtual {
	largest := inRegister(floatVector(leastPair))
	for i := 0; i < len(block); i += 2 {
		first, second := YMM(), YMM()
		VANDPS(constantVector(1<<31-1, false), block[i], first)
		VANDPS(constantVector(1<<31-1, false), block[i+1], second)
		VHADDPS(second, first, first)
		VMAXPS(first, largest, largest) // With the operands in this order, a NaN in the block is kept.
	}
	for _, distance := range []int{1, 2, 4} {
		VMAXPS(swapLanes(largest, distance), largest, largest)
	}
	return largest
}

// storeCorrection stores −128 times the sum of a block of integers.
func storeCorrection(dst Mem, block x86Block) {
	total := zeroVector()
	for _, v := range block {
		VPSUBD(v, total, total)
	}
	for _, distance := range []int{1, 2, 4} {
		VPADDD(swapLanes(total, distance), total, total)
	}
	VPSLLD(U8(7), total, total)
	VMOVSS(total.AsX(), dst)
}
