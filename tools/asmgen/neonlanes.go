package main

// lanes emits a program. Its constants stay in the highest registers, and V0 and V1 hold s and t, or
// V0 a fold's total.
func (n *neon) lanes(p *program) {
	size, shape, suffix := 4, "S4", ""
	if p.wide {
		size, shape, suffix = 8, "D2", ".wide"
	}
	fill := func(v int, bits uint64) {
		n.line("MOVD $0x%x, R7", bits)
		n.line("VDUP R7, V%d.%s", v, shape)
	}
	arrays, count := map[opcode]string{opA: "R1", opB: "R2"}, "R3"
	if p.join != 0 {
		n.begin(p.name+"Lanes", p.signature(), 20, "a", "n")
		start := &program{}
		fill(0, start.ops[start.of(p.start)].bits)
		arrays, count = map[opcode]string{opA: "R0"}, "R1"
	} else {
		n.begin(p.name+"Lanes", p.signature(), 32+2*size, "dst", "a", "b", "n")
		for v, name := range []string{"s", "t"} {
			n.line("FMOV%c %s+%d(FP), F%d", shape[0], name, 32+v*size, v)
			n.line("VDUP V%d.%c[0], V%[1]d.%[3]s", v, shape[0], shape)
		}
	}
	constants := map[uint64]int{}
	for _, o := range p.ops {
		if _, held := constants[o.bits]; o.code == opConstant && !held {
			v := 31 - len(constants)
			constants[o.bits] = v
			fill(v, o.bits)
		}
	}

	names := map[opcode]string{
		opAdd: "fadd" + suffix, opMul: "fmul" + suffix, opDiv: "fdiv" + suffix, opMax: "fmax" + suffix, opMin: "fmin" + suffix, opAnd: "and", opOr: "orr",
	}
	n.line("MOVD $0, R6")
	n.repeat("next", count, 16/size, func() {
		held, last := make([]int, len(p.ops)), p.lastUse()
		// busy has, for each register, the last op that needs it.
		busy := map[int]int{}
		free := func(i int) int {
			for v := 2; v < 32-len(constants); v++ {
				if until, taken := busy[v]; !taken || until < i {
					busy[v] = last[value(i)]
					return v
				}
			}
			panic(p.name + " needs more registers")
		}
		for i, o := range p.ops {
			switch o.code {
			case opConstant:
				held[i] = constants[o.bits]
			case opS, opTotal:
			case opT:
				held[i] = 1
			case opA, opB:
				held[i] = free(i)
				n.line("ADD R6, %s, R7", arrays[o.code])
				n.line("FMOVQ (R7), F%d", held[i])
			case opShift:
				held[i] = free(i)
				n.line("VSHL $%d, V%d.%s, V%d.%[3]s", o.bits, held[o.args[0]], shape, held[i])
			case opFMA:
				held[i] = free(i)
				n.move(held[i], held[o.args[2]])
				n.do("fmla"+suffix, held[i], held[o.args[0]], held[o.args[1]])
			default:
				held[i] = free(i)
				n.do(names[o.code], held[i], held[o.args[0]], held[o.args[1]])
			}
		}
		if n.line("ADD $16, R6"); p.join != 0 {
			n.move(0, held[len(held)-1])
		} else {
			n.line("FMOVQ.P F%d, 16(R0)", held[len(held)-1])
		}
	})
	if p.join != 0 {
		n.do(names[p.join]+"p", 0, 0, 0)
		n.do(names[p.join]+"p", 0, 0, 0)
		n.line("FMOVS F0, ret+16(FP)")
	}
	n.line("RET")
}
