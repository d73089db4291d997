package main

// This file has what the x86 kernels share. As is usual with avo, calling a function such as VADDPS emits that
// instruction, with its destination last.

import (
	"fmt"
	"math"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// instructionSet is a width of vector. A kernel has a form in AVX-512 only if that gives the bits that AVX2 gives.
type instructionSet struct {
	name        string
	vectorBytes int
	newVector   func() reg.VecVirtual
	// tileRows is the most rows whose sums fit in the registers.
	tileRows int
	// interleaved is how many vectors an elementwise loop takes at once, so that the CPU can work on one while
	// another waits.
	interleaved int
}

func (s instructionSet) isAVX512() bool { return s.vectorBytes == 64 }

// lanes is the number of float32 values in a vector.
func (s instructionSet) lanes() int { return s.vectorBytes / 4 }

var (
	avx2   = instructionSet{name: "AVX2", vectorBytes: 32, newVector: YMM, tileRows: 6, interleaved: 3}
	avx512 = instructionSet{name: "AVX512", vectorBytes: 64, newVector: ZMM, tileRows: 12, interleaved: 4}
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
		for rows := 1; rows <= set.w8a8Rows(); rows++ {
			emitW8A8Tile(set, rows)
		}
	}
	for _, set := range []instructionSet{avx2, avx512} {
		emitRoundBlocks(set)
		emitPeak(set)
	}
	emitRotate()
	emitTranspose()
	emitDotRows()
	emitWeightedSum("weightedSumSIMD", 32)
	emitWeightedSum("wideWeightedSumAVX2", 64)
	for _, p := range programs() {
		if p.reduction != nil {
			emitReduction(p)
			continue
		}
		emitElementwise(p.functionName(), p, avx2)
		if p.slow {
			emitElementwise(p.name+avx512.name, p, avx512, avx2)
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
func (s instructionSet) broadcastParam(name string, double bool) reg.VecVirtual {
	address := addressOf(Param(name))
	r := s.newVector()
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

// constantVectors has the read-only vectors that have been emitted, by their lanes as text.
var constantVectors = map[string]Mem{}

// lanesVector returns memory that has the given bits in its lanes.
func lanesVector(lanes []uint32) Mem {
	key := fmt.Sprint(lanes)
	if _, ok := constantVectors[key]; !ok {
		constantVectors[key] = GLOBL(fmt.Sprint("constant", len(constantVectors)), RODATA|NOPTR)
		for i := 0; i < len(lanes); i += 2 {
			DATA(4*i, U64(lanes[i])|U64(lanes[i+1])<<32)
		}
	}
	return constantVectors[key]
}

// constantVector returns memory that has the given bits of a float32 or a float64 in every lane.
func constantVector(bits uint64, double bool) Mem {
	if !double {
		bits |= bits << 32
	}
	return lanesVector(slices.Repeat([]uint32{uint32(bits), uint32(bits >> 32)}, avx512.lanes()/2))
}

// floatVector returns memory that has x in every lane.
func floatVector(x float32) Mem { return constantVector(uint64(math.Float32bits(x)), false) }

// inRegister returns an operand that is a register as it is, and loads any other into a new register.
func (s instructionSet) inRegister(x Op) reg.VecVirtual {
	if r, ok := x.(reg.VecVirtual); ok {
		return r
	}
	r := s.newVector()
	VMOVUPS(x, r)
	return r
}

func (s instructionSet) zeroVector() reg.VecVirtual {
	r := s.newVector()
	VXORPS(r, r, r)
	return r
}

func zeroVectors(count int) []reg.VecVirtual {
	vectors := make([]reg.VecVirtual, count)
	for i := range vectors {
		vectors[i] = avx2.zeroVector()
	}
	return vectors
}
