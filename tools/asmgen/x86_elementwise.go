package main

// This file translates a program for AVX2.

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// interleaved is how many vectors the main loop takes at once, so that the CPU can work on one while another waits.
const interleaved = 3

// emitElementwise emits a function that sets dst[i] to the program's result for a[i] and b[i].
func emitElementwise(p *program) {
	beginFunction(p.functionName(), p.signature())
	dst := loadParam("dst")
	arrays := map[opcode]reg.Register{opA: loadParam("a"), opB: loadParam("b")}
	scalars := map[opcode]Op{opScale: broadcastParam("scale", p.double), opShift: broadcastParam("shift", p.double)}

	emitVectorLoops(p, func(vectors int, offset reg.Register) {
		input := func(code opcode, v int) Op {
			if array, ok := arrays[code]; ok {
				return vectorAt(array, offset, v)
			}
			return scalars[code]
		}
		for v, result := range translate(p, vectors, input) {
			VMOVUPS(result, vectorAt(dst, offset, v))
		}
	})
	endFunction()
}

// emitReduction emits a function that returns the program's total over a.
func emitReduction(p *program) {
	beginFunction(p.functionName(), p.signature())
	a := loadParam("a")
	var totals [interleaved]reg.VecVirtual
	for v := range totals {
		totals[v] = inRegister(constantVector(p.reduction.initialBits(), false))
	}

	emitVectorLoops(p, func(vectors int, offset reg.Register) {
		input := func(code opcode, v int) Op {
			if code == opTotal {
				return totals[v]
			}
			return inRegister(vectorAt(a, offset, v))
		}
		for v, result := range translate(p, vectors, input) {
			VMOVUPS(result, totals[v])
		}
	})

	combine := x86Instructions[p.reduction.combine].single
	for _, total := range totals[1:] {
		combine(total, totals[0], totals[0])
	}
	VMOVSS(combineLanes(totals[0], combine), addressOf(ReturnIndex(0)))
	endFunction()
}

// vectorAt returns the v-th vector after a byte offset in an array.
func vectorAt(array, offset reg.Register, v int) Mem {
	return Mem{Base: array, Index: offset, Scale: 1, Disp: avx2.vectorBytes * v}
}

// emitVectorLoops emits two loops that together go through n values. The first takes several vectors at a time, and
// the second takes those that are left one by one. body gets their number, and a register with their offset in bytes.
func emitVectorLoops(p *program, body func(vectors int, offset reg.Register)) {
	remaining := loadParam("n")
	offset := GP64()
	XORQ(offset, offset)
	for _, vectors := range []int{interleaved, 1} {
		bytes := avx2.vectorBytes * vectors
		values := bytes / p.valueBytes()
		loop := fmt.Sprint("by", vectors)
		done := fmt.Sprint("after", vectors)

		Label(loop)
		CMPQ(remaining, U32(values))
		JL(LabelRef(done))
		body(vectors, offset)
		ADDQ(U32(bytes), offset)
		SUBQ(U32(values), remaining)
		JMP(LabelRef(loop))
		Label(done)
	}
}

// combineLanes combines the eight lanes of x, and returns a register that has the result in its first lane.
func combineLanes(x reg.VecVirtual, combine func(...Op)) reg.VecVirtual {
	total, other := XMM(), XMM()
	VEXTRACTF128(U8(1), x, total)
	combine(x.AsX(), total, total)
	VMOVHLPS(total, total, other)
	combine(other, total, total)
	VMOVSHDUP(total, other)
	combine(other, total, total)
	return total
}

// instruction has the float32 and float64 forms of an operation.
type instruction struct{ single, double func(...Op) }

// emit emits the form that a program's precision needs.
func (i instruction) emit(p *program, operands ...Op) {
	if p.double {
		i.double(operands...)
	} else {
		i.single(operands...)
	}
}

var (
	x86Instructions = map[opcode]instruction{
		opAdd:       {VADDPS, VADDPD},
		opMul:       {VMULPS, VMULPD},
		opDiv:       {VDIVPS, VDIVPD},
		opMax:       {VMAXPS, VMAXPD},
		opMin:       {VMINPS, VMINPD},
		opAnd:       {VANDPS, VANDPS},
		opOr:        {VORPS, VORPS},
		opShiftLeft: {VPSLLD, VPSLLQ},
	}
	// Of a·b + c, the first of these overwrites a, and the second overwrites c.
	fmaIntoFactor = instruction{VFMADD213PS, VFMADD213PD}
	fmaIntoAddend = instruction{VFMADD231PS, VFMADD231PD}
)

// translate emits each of a program's ops for several vectors in turn, and returns each vector's result. input gives
// the operand of an op that reads an array, a parameter or the total.
func translate(p *program, vectors int, input func(code opcode, v int) Op) []Op {
	lastUses := p.lastUses()
	operands := make([][]Op, len(p.ops)) // by op, and then by vector
	for i, o := range p.ops {
		for v := range vectors {
			arg := func(j int) Op { return operands[o.args[j]][v] }
			canOverwrite := func(j int) bool { return lastUses[o.args[j]] == i || IsMem(arg(j)) }

			// Only an instruction's first operand may be in memory.
			var out Op = YMM()
			switch {
			case o.code == opConstant:
				out = constantVector(o.bits, p.double)
			case len(o.args) == 0:
				out = input(o.code, v)
			case o.code == opShiftLeft:
				x86Instructions[o.code].emit(p, U8(o.bits), inRegister(arg(0)), out)
			case o.code == opFMA && canOverwrite(0) && !IsMem(arg(1)):
				out = inRegister(arg(0))
				fmaIntoFactor.emit(p, arg(2), arg(1), out)
			case o.code == opFMA:
				VMOVUPS(arg(2), out)
				fmaIntoAddend.emit(p, arg(1), inRegister(arg(0)), out)
			case o.code == opMax || o.code == opMin:
				// With the operands in this order, a NaN in the first argument is kept.
				x86Instructions[o.code].emit(p, arg(0), inRegister(arg(1)), out)
			default:
				x86Instructions[o.code].emit(p, arg(1), inRegister(arg(0)), out)
			}
			operands[i] = append(operands[i], out)
		}
	}
	return operands[len(operands)-1]
}
