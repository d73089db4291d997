package main

// This file says what the lane-by-lane kernels compute. Each architecture lowers the same programs.

import (
	"fmt"
	"math"
)

type opcode int

const (
	// The arrays a and b, the numbers s and t, and the running value of a fold.
	opA opcode = iota
	opB
	opS
	opT
	opTotal
	opConstant
	opAdd
	opMul
	opDiv
	opMax
	opMin
	opFMA
	opAnd
	opOr
	opShift
)

// value indexes a program's ops.
type value int

type op struct {
	code opcode
	args []value
	// bits are a constant's, or the distance of a shift.
	bits uint64
}

// program computes the value of its last op, in float32 or, if wide, in float64.
type program struct {
	name string
	wide bool
	ops  []op
	// A fold combines all its lanes with join, and begins each at start.
	join  opcode
	start float64
}

func (p *program) signature() string {
	if p.join != 0 {
		return foldSignature
	}
	return fmt.Sprintf("(dst *%s, a *%[1]s, b *%[1]s, n int, s %[1]s, t %[1]s)", map[bool]string{false: "float32", true: "float64"}[p.wide])
}

// lastUse returns, for each value, the op that reads it last.
func (p *program) lastUse() map[value]int {
	last := map[value]int{}
	for i, o := range p.ops {
		for _, v := range o.args {
			last[v] = i
		}
	}
	return last
}

func (p *program) emit(o op) value {
	p.ops = append(p.ops, o)
	return value(len(p.ops) - 1)
}

func (p *program) do(code opcode, args ...value) value { return p.emit(op{code: code, args: args}) }

func (p *program) bits(b uint64) value { return p.emit(op{code: opConstant, bits: b}) }

func (p *program) of(x float64) value {
	if p.wide {
		return p.bits(math.Float64bits(x))
	}
	return p.bits(uint64(math.Float32bits(float32(x))))
}

func (p *program) shift(x value, by uint64) value { return p.emit(op{opShift, []value{x}, by}) }

// horner evaluates a polynomial whose coefficients run from the highest power down.
func (p *program) horner(x value, coefficients ...float64) value {
	y := p.of(coefficients[0])
	for _, a := range coefficients[1:] {
		y = p.do(opFMA, y, x, p.of(a))
	}
	return y
}

// exp writes x = n·ln 2 + r with |r| ≤ ln 2 / 2, and returns 2ⁿ times the Taylor series of eʳ. It gives
// 0 where the result would be subnormal, stops rising just before it would overflow, and keeps a NaN.
func (p *program) exp(x value) value {
	// ln2High has few enough bits that n times it is exact.
	const ln2High = 0.693359375
	mantissa, bias, degree, limit := 23, 127.0, 7, 88.0
	if p.wide {
		mantissa, bias, degree, limit = 52, 1023, 13, 709
	}
	// Adding this rounds to a whole number, and leaves the exponent of 2ⁿ in the lowest bits.
	magic := math.Ldexp(1.5, mantissa) + bias
	x = p.do(opMin, p.do(opMax, x, p.of(-limit)), p.of(limit))
	rounded := p.do(opFMA, p.of(math.Log2E), x, p.of(magic))
	n := p.do(opAdd, rounded, p.of(-magic))
	r := p.do(opFMA, n, p.of(ln2High-math.Ln2), p.do(opFMA, n, p.of(-ln2High), x))
	series := make([]float64, degree+1)
	for power := range series {
		series[degree-power] = 1 / math.Gamma(float64(power+1))
	}
	return p.do(opMul, p.horner(r, series...), p.shift(rounded, uint64(mantissa)))
}

// gelu is max(x, 0) − |x|/2 · erfc(|x|/√2), with erfc from Abramowitz and Stegun 7.1.26
// (absolute error under 1.5e-7).
func (p *program) gelu() value {
	size := p.do(opAnd, p.do(opA), p.bits(1<<31-1))
	// Stopping at e⁻⁵⁰ keeps the products from becoming subnormal, which some processors are slow at.
	bell := p.exp(p.do(opMax, p.do(opMul, p.do(opMul, size, p.of(-0.5)), size), p.of(-50)))
	t := p.do(opDiv, p.of(-1), p.horner(size, 0.3275911/math.Sqrt2, 1))
	tail := p.horner(t, 1.061405429/2, 1.453152027/2, 1.421413741/2, 0.284496736/2, 0.254829592/2)
	tail = p.do(opMul, p.do(opMul, tail, p.do(opMul, t, size)), bell)
	return p.do(opAdd, p.do(opMax, p.do(opA), p.of(0)), tail)
}

// programs lists the kernels. Each takes a positive multiple of 32 bytes.
func programs() (all []*program) {
	add := func(p program, body func(p *program)) {
		body(&p)
		all = append(all, &p)
	}
	affine := func(p *program) value { return p.do(opMul, p.do(opAdd, p.do(opA), p.do(opT)), p.do(opS)) }
	add(program{name: "add"}, func(p *program) { p.do(opAdd, p.do(opA), p.do(opB)) })
	add(program{name: "multiply"}, func(p *program) { p.do(opMul, affine(p), p.do(opB)) })
	add(program{name: "affine"}, func(p *program) { affine(p) })
	add(program{name: "exp"}, func(p *program) { p.exp(affine(p)) })
	add(program{name: "expWide", wide: true}, func(p *program) { p.exp(affine(p)) })
	add(program{name: "gelu"}, func(p *program) { p.gelu() })
	add(program{name: "gate"}, func(p *program) {
		divisor := p.do(opAdd, p.exp(p.do(opMul, p.do(opA), p.of(-1))), p.of(1))
		p.do(opMul, p.do(opDiv, p.do(opA), divisor), p.do(opB))
	})
	add(program{name: "pair"}, func(p *program) {
		whole := func(array opcode) value { return p.do(opAdd, p.do(opMul, p.do(array), p.do(opS)), p.of(0x1.8p23)) }
		p.do(opOr, p.do(opAnd, whole(opA), p.bits(0xffff)), p.shift(whole(opB), 16))
	})
	add(program{name: "sum", join: opAdd}, func(p *program) { p.do(opAdd, p.do(opTotal), p.do(opA)) })
	add(program{name: "squares", join: opAdd}, func(p *program) {
		a := p.do(opA)
		p.do(opFMA, a, a, p.do(opTotal))
	})
	add(program{name: "largest", join: opMax, start: math.Inf(-1)}, func(p *program) { p.do(opMax, p.do(opTotal), p.do(opA)) })
	return all
}
