package main

// This file translates a program for Arm. It uses the registers as follows:
//
//	V0, V1    scale and shift; in a reduction, V0 is the total
//	V2 up     intermediate values
//	V31 down  constants
//	R6        the offset in the arrays, in bytes
//	R7        scratch

const (
	neonVectorBytes = 16
	scaleRegister   = 0
	totalRegister   = 0
	shiftRegister   = 1
)

// elementwise emits a function that sets dst[i] to the program's result for a[i] and b[i].
func (n *neon) elementwise(p *program) {
	const firstScalar = 32 // the offset of scale among the arguments
	size, shape := p.valueBytes(), arrangement(p)
	n.function(p.functionName(), p.signature(), firstScalar+2*size, "dst", "a", "b", "n")
	for v, name := range []string{scaleRegister: "scale", shiftRegister: "shift"} {
		n.line("FMOV%c %s+%d(FP), F%d", shape[0], name, firstScalar+v*size, v)
		n.line("VDUP V%d.%c[0], V%[1]d.%[3]s", v, shape[0], shape)
	}
	constants := n.loadConstants(p)

	n.line("MOVD $0, R6")
	n.loop("next", "R3", neonVectorBytes/size, func() {
		result := n.translate(p, constants, map[opcode]string{opA: "R1", opB: "R2"})
		n.line("ADD $16, R6")
		n.line("FMOVQ.P F%d, 16(R0)", result)
	})
	n.line("RET")
}

// reduction emits a function that returns the program's total over a.
func (n *neon) reduction(p *program) {
	n.function(p.functionName(), p.signature(), 20, "a", "n")
	n.broadcast(p, totalRegister, p.reduction.initialBits())
	constants := n.loadConstants(p)

	n.line("MOVD $0, R6")
	n.loop("next", "R1", neonVectorBytes/p.valueBytes(), func() {
		result := n.translate(p, constants, map[opcode]string{opA: "R0"})
		n.line("ADD $16, R6")
		n.move(totalRegister, result)
	})

	// Two pairwise steps combine the four lanes.
	pairwise := neonInstruction(p, p.reduction.combine) + "p"
	n.encode(pairwise, totalRegister, totalRegister, totalRegister)
	n.encode(pairwise, totalRegister, totalRegister, totalRegister)
	n.line("FMOVS F0, ret+16(FP)")
	n.line("RET")
}

// arrangement returns the type and number of a register's lanes, as Go's assembler writes them.
func arrangement(p *program) string {
	if p.double {
		return "D2"
	}
	return "S4"
}

// broadcast sets every lane of the register v to the given bits.
func (n *neon) broadcast(p *program, v int, bits uint64) {
	n.line("MOVD $0x%x, R7", bits)
	n.line("VDUP R7, V%d.%s", v, arrangement(p))
}

// loadConstants gives each distinct constant a register, and returns those by the constant's bits.
func (n *neon) loadConstants(p *program) map[uint64]int {
	registers := map[uint64]int{}
	for _, o := range p.ops {
		if _, loaded := registers[o.bits]; o.code == opConstant && !loaded {
			v := 31 - len(registers)
			registers[o.bits] = v
			n.broadcast(p, v, o.bits)
		}
	}
	return registers
}

// translate emits a program's ops for one vector, and returns the register that holds the result. arrays names the
// registers that point to a and b.
func (n *neon) translate(p *program, constants map[uint64]int, arrays map[opcode]string) int {
	allocator := registerAllocator{end: 32 - len(constants), lastUses: p.lastUses(), busyUntil: map[int]int{}}
	registers := make([]int, len(p.ops)) // the one that holds each value
	for i, o := range p.ops {
		arg := func(j int) int { return registers[o.args[j]] }
		var out int
		switch o.code {
		case opConstant:
			out = constants[o.bits]
		case opScale:
			out = scaleRegister
		case opShift:
			out = shiftRegister
		case opTotal:
			out = totalRegister
		case opA, opB:
			out = allocator.allocate(i)
			n.line("ADD R6, %s, R7", arrays[o.code])
			n.line("FMOVQ (R7), F%d", out)
		case opShiftLeft:
			out = allocator.allocate(i)
			n.line("VSHL $%d, V%d.%s, V%d.%[3]s", o.bits, arg(0), arrangement(p), out)
		case opFMA:
			// fmla adds the product to its destination.
			out = allocator.allocate(i)
			n.move(out, arg(2))
			n.encode(neonInstruction(p, opFMA), out, arg(0), arg(1))
		default:
			out = allocator.allocate(i)
			n.encode(neonInstruction(p, o.code), out, arg(0), arg(1))
		}
		registers[i] = out
	}
	return registers[len(registers)-1]
}

var (
	neonBitwise    = map[opcode]string{opAnd: "and", opOr: "orr"}
	neonArithmetic = map[opcode]string{
		opAdd: "fadd",
		opSub: "fsub",
		opMul: "fmul",
		opDiv: "fdiv",
		opMax: "fmax",
		opMin: "fmin",
		opFMA: "fmla",
	}
)

// neonInstruction returns the name that [neon.encode] takes for an op, in the program's precision.
func neonInstruction(p *program, code opcode) string {
	if name, ok := neonBitwise[code]; ok {
		return name
	}
	if p.double {
		return neonArithmetic[code] + doubleSuffix
	}
	return neonArithmetic[code]
}

// registerAllocator hands out the registers from V2 up to end for intermediate values.
type registerAllocator struct {
	end      int
	lastUses map[value]int
	// busyUntil has, for each register that has been used, the last op that needs its value.
	busyUntil map[int]int
}

// allocate returns the lowest free register, for the value of op i.
func (a *registerAllocator) allocate(i int) int {
	for v := 2; v < a.end; v++ {
		if until, used := a.busyUntil[v]; !used || until < i {
			a.busyUntil[v] = a.lastUses[value(i)]
			return v
		}
	}
	panic("a formula needs more registers than Arm has")
}
