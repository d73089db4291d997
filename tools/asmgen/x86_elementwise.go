package main

// This file translates a program for AVX2 or AVX-512.

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// emitElementwise emits a function that sets dst[i] to the program's result for a[i] and b[i]. Each of the sets takes
// as many of the values that are left as it can.
func emitElementwise(name string, p *program, sets ...instructionSet) {
	beginFunction(name, p.signature())
	dst := loadParam("dst")
	arrays := map[opcode]reg.Register{opA: loadParam("a"), opB: loadParam("b")}
	loops := newVectorLoops(p)

	for _, set := range sets {
		scale, shift := set.broadcastParam("scale", p.double), set.broadcastParam("shift", p.double)
		scalars := map[opcode]Op{opScale: scale, opShift: shift}
		input := func(code opcode, v int) Op {
			if array, ok := arrays[code]; ok {
				return loops.vectorAt(set, array, v)
			}
			return scalars[code]
		}
		loops.emit(set, func(vectors int) {
			for v, result := range set.translate(p, vectors, input) {
				VMOVUPS(result, loops.vectorAt(set, dst, v))
			}
		})
	}
	endFunction()
}

// emitReduction emits a function that returns the program's total over a.
func emitReduction(p *program) {
	beginFunction(p.functionName(), p.signature())
	a := loadParam("a")
	totals := make([]reg.VecVirtual, avx2.interleaved)
	for v := range totals {
		totals[v] = avx2.inRegister(constantVector(p.reduction.initialBits(), false))
	}

	loops := newVectorLoops(p)
	input := func(code opcode, v int) Op {
		if code == opTotal {
			return totals[v]
		}
		return avx2.inRegister(loops.vectorAt(avx2, a, v))
	}
	loops.emit(avx2, func(vectors int) {
		for v, result := range avx2.translate(p, vectors, input) {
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

// vectorLoops emits loops that together go through a kernel's n values.
type vectorLoops struct {
	valueBytes int
	// remaining counts values, and offset counts bytes.
	remaining, offset reg.Register
}

func newVectorLoops(p *program) vectorLoops {
	l := vectorLoops{valueBytes: p.valueBytes(), remaining: loadParam("n"), offset: GP64()}
	XORQ(l.offset, l.offset)
	return l
}

// vectorAt returns the v-th vector after the current offset in an array.
func (l vectorLoops) vectorAt(set instructionSet, array reg.Register, v int) Mem {
	return Mem{Base: array, Index: l.offset, Scale: 1, Disp: set.vectorBytes * v}
}

// emit emits two loops. The first takes several vectors at a time, and the second takes those that are left one by
// one. body gets their number.
func (l vectorLoops) emit(set instructionSet, body func(vectors int)) {
	for _, vectors := range []int{set.interleaved, 1} {
		bytes := set.vectorBytes * vectors
		values := bytes / l.valueBytes
		loop := fmt.Sprint("by", values)
		done := fmt.Sprint("after", values)

		Label(loop)
		CMPQ(l.remaining, U32(values))
		JL(LabelRef(done))
		body(vectors)
		ADDQ(U32(bytes), l.offset)
		SUBQ(U32(values), l.remaining)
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
		opSub:       {VSUBPS, VSUBPD},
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
func (s instructionSet) translate(p *program, vectors int, input func(code opcode, v int) Op) []Op {
	lastUses := p.lastUses()
	operands := make([][]Op, len(p.ops)) // by op, and then by vector
	for i, o := range p.ops {
		for v := range vectors {
			arg := func(j int) Op { return operands[o.args[j]][v] }
			canOverwrite := func(j int) bool { return lastUses[o.args[j]] == i || IsMem(arg(j)) }

			// Only an instruction's first operand may be in memory.
			var out Op = s.newVector()
			switch {
			case o.code == opConstant:
				out = constantVector(o.bits, p.double)
			case len(o.args) == 0:
				out = input(o.code, v)
			case o.code == opShiftLeft:
				x86Instructions[o.code].emit(p, U8(o.bits), s.inRegister(arg(0)), out)
			case o.code == opFMA && canOverwrite(0) && !IsMem(arg(1)):
				out = s.inRegister(arg(0))
				fmaIntoFactor.emit(p, arg(2), arg(1), out)
			case o.code == opFMA:
				VMOVUPS(arg(2), out)
				fmaIntoAddend.emit(p, arg(1), s.inRegister(arg(0)), out)
			case o.code == opMax || o.code == opMin:
				// With the operands in this order, a NaN in the first argument is kept.
				x86Instructions[o.code].emit(p, arg(0), s.inRegister(arg(1)), out)
			default:
				x86Instructions[o.code].emit(p, arg(1), s.inRegister(arg(0)), out)
			}
			operands[i] = append(operands[i], out)
		}
	}
	return operands[len(operands)-1]
}
