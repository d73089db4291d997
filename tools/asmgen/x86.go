package main

// This file has what the x86 kernels share. As is usual with avo, calling a function such as VADDPS emits that
// instruction, with its destination last.

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// instructionSet is a width of vector. Only the tiles use AVX-512: the other kernels use AVX2 on every x86 CPU.
type instructionSet struct {
	name        string
	vectorBytes int
	newVector   func() reg.VecVirtual
	// tileRows is the most rows whose sums fit in the registers.
	tileRows int
}

var (
	avx2   = instructionSet{name: "AVX2", vectorBytes: 32, newVector: YMM, tileRows: 6}
	avx512 = instructionSet{name: "AVX512", vectorBytes: 64, newVector: ZMM, tileRows: 12}
)

// emitX86 adds all the x86 kernels to avo's output.
func emitX86() {
	for _, f := range wholeRowFormats {
		for _, set := range []instructionSet{avx2, avx512} {
			for rows := 1; rows <= set.tileRows; rows++ {
				emitTile(set, f, rows)
			}
		}
	}
	for _, set := range byteInstructionSets {
		for rows := 1; rows <= set.tileRows; rows++ {
			emitW8A8Tile(set, rows)
		}
	}
	emitRotate()
	emitRoundBlocks()
	emitPeak(avx2)
	emitPeak(avx512)
	emitDotRows()
	emitWeightedSum()
	for _, p := range programs() {
		if p.reduction != nil {
			emitReduction(p)
		} else {
			emitElementwise(p)
		}
	}
	emitDot()
	emitSelectFirst()
	emitSelectSecond()
}

func beginFunction(name, signature string) {
	TEXT(name, NOSPLIT, "func"+signature)
	Pragma("noescape")
}

// endFunction clears the upper halves of the vector registers, without which Go's own SSE code would be slow.
func endFunction() {
	VZEROUPPER()
	RET()
}

// loadParam loads an integer or a pointer into a new register.
func loadParam(name string) reg.Register { return Load(Param(name), GP64()) }

// loadArray loads a pointer, and returns the memory that it points to.
func loadArray(name string) Mem { return Mem{Base: loadParam(name)} }

// broadcastParam copies a float parameter to every lane of a new register. It reads the parameter's memory directly,
// because Load would emit an SSE instruction, and mixing those with AVX is slow.
func broadcastParam(name string, double bool) reg.VecVirtual {
	address := addressOf(Param(name))
	r := YMM()
	if double {
		VBROADCASTSD(address, r)
	} else {
		VBROADCASTSS(address, r)
	}
	return r
}

// addressOf returns the place of a parameter or a result on the stack.
func addressOf(c gotypes.Component) Mem {
	resolved, err := c.Resolve()
	if err != nil {
		panic(err)
	}
	return resolved.Addr
}

// constantVectors has the read-only vectors that have been emitted, by the 64 bits that each repeats.
var constantVectors = map[uint64]Mem{}

// constantVector returns memory that has the given bits of a float32 or a float64 in every lane.
func constantVector(bits uint64, double bool) Mem {
	if !double {
		bits |= bits << 32
	}
	if _, ok := constantVectors[bits]; !ok {
		constantVectors[bits] = GLOBL(fmt.Sprintf("c%016x", bits), RODATA|NOPTR)
		for i := range avx512.vectorBytes / 8 {
			DATA(8*i, U64(bits))
		}
	}
	return constantVectors[bits]
}

// lanesVector returns new memory that has the given bits in its eight lanes.
func lanesVector(name string, lanes [8]uint32) Mem {
	vector := GLOBL(name, RODATA|NOPTR)
	for i, bits := range lanes {
		DATA(4*i, U32(bits))
	}
	return vector
}

// floatVector returns memory that has x in every lane.
func floatVector(x float32) Mem { return constantVector(uint64(math.Float32bits(x)), false) }

// inRegister returns an operand that is a register as it is, and loads any other into a new register.
func inRegister(x Op) reg.VecVirtual {
	if r, ok := x.(reg.VecVirtual); ok {
		return r
	}
	r := YMM()
	VMOVUPS(x, r)
	return r
}

func zeroVector() reg.VecVirtual {
	r := YMM()
	VXORPS(r, r, r)
	return r
}

func zeroVectors(count int) []reg.VecVirtual {
	vectors := make([]reg.VecVirtual, count)
	for i := range vectors {
		vectors[i] = zeroVector()
	}
	return vectors
}
