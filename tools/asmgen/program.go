package main

// This file has a small language for what a kernel computes in each lane of a vector. formulas.go writes the kernels
// in it, and each architecture translates them to its own instructions.

import (
	"fmt"
	"math"
)

type opcode int

const (
	// These have no arguments. opA and opB load from the two arrays, opScale and opShift are the two parameters of an
	// elementwise kernel, and opTotal is the running value of a reduction.
	opA opcode = iota
	opB
	opScale
	opShift
	opTotal
	opConstant

	opAdd
	opSub
	opMul
	opDiv
	opMax
	opMin
	opFMA // a·b + c, rounded once

	// These work on a value's bits.
	opAnd
	opOr
	opShiftLeft
)

// value is the result of an op, as its index in the program.
type value int

type op struct {
	code opcode
	args []value
	// bits holds the bits of a constant, or the distance of opShiftLeft.
	bits uint64
}

// program is a list of ops, whose result is that of the last.
type program struct {
	name string
	// double makes the program compute in float64, and not in float32.
	double bool
	// slow is set if the program's time goes to arithmetic and not to memory, so that AVX-512 speeds it up.
	slow bool
	// reduction is nil for an elementwise kernel.
	reduction *reduction
	ops       []op
}

// reduction says how a program's lanes begin and end. In between, the program updates each lane's opTotal.
type reduction struct {
	initial float32
	// combine joins the lanes into one value.
	combine opcode
}

func (r *reduction) initialBits() uint64 { return uint64(math.Float32bits(r.initial)) }

func (p *program) functionName() string { return p.name + "SIMD" }

func (p *program) signature() string {
	if p.reduction != nil {
		return reductionSignature
	}
	return fmt.Sprintf("(dst *%s, a *%[1]s, b *%[1]s, n int, scale %[1]s, shift %[1]s)", p.valueType())
}

func (p *program) valueType() string {
	if p.double {
		return "float64"
	}
	return "float32"
}

func (p *program) valueBytes() int {
	if p.double {
		return 8
	}
	return 4
}

// lastUses returns, for each value, the index of the last op that reads it.
func (p *program) lastUses() map[value]int {
	last := map[value]int{}
	for i, o := range p.ops {
		for _, v := range o.args {
			last[v] = i
		}
	}
	return last
}

// The methods below each append an op, and return its value.

func (p *program) append(o op) value {
	p.ops = append(p.ops, o)
	return value(len(p.ops) - 1)
}

func (p *program) apply(code opcode, args ...value) value {
	return p.append(op{code: code, args: args})
}

func (p *program) input(code opcode) value { return p.apply(code) }
func (p *program) add(a, b value) value    { return p.apply(opAdd, a, b) }
func (p *program) sub(a, b value) value    { return p.apply(opSub, a, b) }
func (p *program) mul(a, b value) value    { return p.apply(opMul, a, b) }
func (p *program) div(a, b value) value    { return p.apply(opDiv, a, b) }
func (p *program) max(a, b value) value    { return p.apply(opMax, a, b) }
func (p *program) min(a, b value) value    { return p.apply(opMin, a, b) }
func (p *program) fma(a, b, c value) value { return p.apply(opFMA, a, b, c) }
func (p *program) and(a, b value) value    { return p.apply(opAnd, a, b) }
func (p *program) or(a, b value) value     { return p.apply(opOr, a, b) }

func (p *program) shiftLeft(x value, bits uint64) value {
	return p.append(op{code: opShiftLeft, args: []value{x}, bits: bits})
}

func (p *program) constantBits(bits uint64) value { return p.append(op{code: opConstant, bits: bits}) }

func (p *program) constant(x float64) value {
	if p.double {
		return p.constantBits(math.Float64bits(x))
	}
	return p.constantBits(uint64(math.Float32bits(float32(x))))
}
