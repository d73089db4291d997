package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// splats holds, for each 64 bits that a kernel needs, a vector's worth of copies.
var splats = map[uint64]Mem{}

func splat(bits uint64, wide bool) Mem {
	if !wide {
		bits |= bits << 32
	}
	if _, ok := splats[bits]; !ok {
		splats[bits] = GLOBL(fmt.Sprintf("c%016x", bits), RODATA|NOPTR)
		for lane := range 4 {
			DATA(8*lane, U64(bits))
		}
	}
	return splats[bits]
}

// inRegister returns an operand as a register.
func inRegister(x Op) reg.VecVirtual {
	if r, ok := x.(reg.VecVirtual); ok {
		return r
	}
	r := YMM()
	VMOVUPS(x, r)
	return r
}

// lower emits a program for several vectors at once, so that one's latency hides behind the others'
// work. input gives an operand for each op that has no arguments.
func lower(p *program, copies int, input func(code opcode, copy int) Op) []Op {
	pick := func(narrow, wide func(...Op)) func(...Op) {
		return map[bool]func(...Op){false: narrow, true: wide}[p.wide]
	}
	binary := map[opcode]func(...Op){
		opAdd: pick(VADDPS, VADDPD), opMul: pick(VMULPS, VMULPD), opDiv: pick(VDIVPS, VDIVPD), opAnd: VANDPS, opOr: VORPS,
		opMax: pick(VMAXPS, VMAXPD), opMin: pick(VMINPS, VMINPD),
	}
	values, last := make([][]Op, len(p.ops)), p.lastUse()
	for i, o := range p.ops {
		for c := range copies {
			arg := func(j int) Op { return values[o.args[j]][c] }
			spent := func(j int) bool { return last[o.args[j]] == i || IsMem(arg(j)) }
			var out Op = YMM()
			switch {
			case o.code == opConstant:
				out = splat(o.bits, p.wide)
			case len(o.args) == 0:
				out = input(o.code, c)
			case o.code == opShift:
				pick(VPSLLD, VPSLLQ)(U8(o.bits), inRegister(arg(0)), out)
			case o.code == opFMA && spent(0) && !IsMem(arg(1)):
				out = inRegister(arg(0))
				pick(VFMADD213PS, VFMADD213PD)(arg(2), arg(1), out)
			case o.code == opFMA:
				VMOVUPS(arg(2), out)
				pick(VFMADD231PS, VFMADD231PD)(arg(1), inRegister(arg(0)), out)
			case o.code == opMax || o.code == opMin:
				binary[o.code](arg(0), inRegister(arg(1)), out) // in this order, a NaN in the first comes through
			default:
				binary[o.code](arg(1), inRegister(arg(0)), out)
			}
			values[i] = append(values[i], out)
		}
	}
	return values[len(values)-1]
}

// strided emits loops that go through n values, three vectors at a time and then one.
func strided(p *program, body func(copies int, at reg.Register)) {
	left, at := Load(Param("n"), GP64()), GP64()
	XORQ(at, at)
	for _, copies := range []int{3, 1} {
		values := map[bool]int{false: 8, true: 4}[p.wide] * copies
		Label(fmt.Sprint("by", copies))
		CMPQ(left, U32(values))
		JL(LabelRef(fmt.Sprint("after", copies)))
		body(copies, at)
		ADDQ(U32(32*copies), at)
		SUBQ(U32(values), left)
		JMP(LabelRef(fmt.Sprint("by", copies)))
		Label(fmt.Sprint("after", copies))
	}
}

func lanes() {
	for _, p := range programs() {
		begin(p.name+"Lanes", p.signature())
		if p.join != 0 {
			fold(p)
		} else {
			each(p)
		}
		VZEROUPPER()
		RET()
	}
}

func each(p *program) {
	dst := Load(Param("dst"), GP64())
	arrays := map[opcode]reg.Register{opA: Load(Param("a"), GP64()), opB: Load(Param("b"), GP64())}
	numbers := map[opcode]Op{opS: broadcast("s", p.wide), opT: broadcast("t", p.wide)}
	strided(p, func(copies int, at reg.Register) {
		for c, out := range lower(p, copies, func(code opcode, c int) Op {
			if array, ok := arrays[code]; ok {
				return Mem{Base: array, Index: at, Scale: 1, Disp: 32 * c}
			}
			return numbers[code]
		}) {
			VMOVUPS(out, Mem{Base: dst, Index: at, Scale: 1, Disp: 32 * c})
		}
	})
}

// broadcast returns copies of a parameter. It uses no older instruction, since mixing them is slow.
func broadcast(name string, wide bool) reg.VecVirtual {
	at, _ := Param(name).Resolve()
	r := YMM()
	map[bool]func(...Op){false: VBROADCASTSS, true: VBROADCASTSD}[wide](at.Addr, r)
	return r
}

func fold(p *program) {
	a, start := Load(Param("a"), GP64()), &program{}
	start.of(p.start)
	var totals [3]reg.VecVirtual
	for c := range totals {
		totals[c] = inRegister(splat(start.ops[0].bits, false))
	}
	strided(p, func(copies int, at reg.Register) {
		for c, out := range lower(p, copies, func(code opcode, c int) Op {
			if code == opTotal {
				return totals[c]
			}
			return inRegister(Mem{Base: a, Index: at, Scale: 1, Disp: 32 * c})
		}) {
			VMOVUPS(out, totals[c])
		}
	})
	join := map[opcode]func(...Op){opAdd: VADDPS, opMax: VMAXPS}[p.join]
	join(totals[1], totals[0], totals[0])
	join(totals[2], totals[0], totals[0])
	out, _ := ReturnIndex(0).Resolve()
	VMOVSS(across(totals[0], join), out.Addr)
}

// across joins eight lanes into the first.
func across(x reg.VecVirtual, join func(...Op)) reg.VecVirtual {
	total, other := XMM(), XMM()
	VEXTRACTF128(U8(1), x, total)
	join(x.AsX(), total, total)
	VMOVHLPS(total, total, other)
	join(other, total, total)
	VMOVSHDUP(total, other)
	join(other, total, total)
	return total
}
