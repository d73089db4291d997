package main

// This file has the Arm forms of the kernels that x86_blocks.go describes. They use the registers as follows:
//
//	R0 to R2    dst, x and the number of blocks left
//	V0 to V3    scratch
//	V4, V5      the signs of the butterflies at the distances 1 and 2
//	V16 to V31  the block

import "math"

const (
	firstBlockRegister = 16
	blockRegisters     = 16
)

func (n *neon) rotate() {
	n.blockLoop("rotateSIMD", func() {
		for i := range blockRegisters {
			n.line("FMOVQ.P F%d, 16(R0)", firstBlockRegister+i)
		}
	})
}

func (n *neon) roundBlocks() {
	n.blockLoop("roundBlocksSIMD", func() {
		const largest, factor, scale = 0, 1, 2
		n.largestPair(largest)
		n.broadcastFloat(scale, 1.0/pairLimit)
		n.encode("fmul", scale, scale, largest)
		n.line("FMOVS F%d, %d(R0)", scale, scaleOffset)
		n.line("MOVW ZR, %d(R0)", correctionOffset)

		n.broadcastFloat(factor, pairLimit)
		n.encode("fdiv", factor, factor, largest)
		for v := firstBlockRegister; v < firstBlockRegister+blockRegisters; v++ {
			n.encode("fmul.lane0", v, v, factor)
			n.encode("fcvtns", v, v)
		}

		// VUZP1 keeps every other lane of two registers, and so the low halves of their values.
		for quarter := range 4 {
			v := firstBlockRegister + 4*quarter
			n.line("VUZP1 V%d.H8, V%d.H8, V%[2]d.H8", v+1, v)
			n.line("VUZP1 V%d.H8, V%d.H8, V%[2]d.H8", v+3, v+2)
			n.line("VUZP1 V%d.B16, V%d.B16, V%[2]d.B16", v+2, v)
			n.line("FMOVQ F%d, %d(R0)", v, 16*quarter)
		}
		n.line("ADD $%d, R0", roundedBytes)
	})
}

// blockLoop emits a function that rotates each block of x. store must write the block, and move R0 past it.
func (n *neon) blockLoop(name string, store func()) {
	n.function(name, blocksSignature, 24, "dst", "x", "blocks")
	n.broadcastFloat(0, 1)
	n.broadcastFloat(1, -1)
	n.line("VZIP1 V1.S4, V0.S4, V4.S4") // 1, −1, 1, −1
	n.line("VZIP1 V1.D2, V0.D2, V5.D2") // 1, 1, −1, −1

	n.loop("block", "R2", 1, func() {
		// In the butterflies between the lanes of one register, each lane becomes partner + sign·itself.
		for v := firstBlockRegister; v < firstBlockRegister+blockRegisters; v++ {
			n.line("FMOVQ.P 16(R1), F0")
			n.line("VREV64 V0.S4, V1.S4")
			n.encode("fmla", 1, 0, 4)
			n.line("VEXT $8, V1.B16, V1.B16, V%d.B16", v)
			n.encode("fmla", v, 1, 5)
		}
		n.rotateVectors()
		store()
	})
	n.line("RET")
}

// rotateVectors does the butterflies between the block's registers.
func (n *neon) rotateVectors() {
	for distance := 1; distance < blockRegisters; distance *= 2 {
		for i := range blockRegisters {
			if i&distance == 0 {
				first, second := firstBlockRegister+i, firstBlockRegister+i+distance
				n.move(0, first)
				n.encode("fadd", first, 0, second)
				n.encode("fsub", second, 0, second)
			}
		}
	}
}

// largestPair sets the first lane of a register to the largest |a| + |b| of two neighbours, and at least leastPair.
func (n *neon) largestPair(largest int) {
	const first, second = 2, 3
	n.broadcastFloat(largest, leastPair)
	for v := firstBlockRegister; v < firstBlockRegister+blockRegisters; v += 2 {
		n.encode("fabs", first, v)
		n.encode("fabs", second, v+1)
		n.encode("faddp", first, first, second)
		n.encode("fmax", largest, largest, first)
	}
	n.encode("fmaxv", largest, largest)
}

func (n *neon) broadcastFloat(v int, x float32) {
	n.line("MOVD $0x%x, R7", math.Float32bits(x))
	n.line("VDUP R7, V%d.S4", v)
}
