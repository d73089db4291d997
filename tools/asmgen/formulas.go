package main

// This file defines the elementwise kernels and the reductions, for both architectures.

import "math"

// programs lists the kernels. The length of each one's arrays must be a positive multiple of 32 bytes.
func programs() []*program {
	sum := &reduction{initial: 0, combine: opAdd}
	maximum := &reduction{initial: float32(math.Inf(-1)), combine: opMax}
	return []*program{
		define(program{name: "add"}, addFormula),
		define(program{name: "multiply"}, multiplyFormula),
		define(program{name: "affine"}, affineFormula),
		define(program{name: "exp", slow: true}, expFormula),
		define(program{name: "exp64", double: true, slow: true}, expFormula),
		define(program{name: "gelu", slow: true}, geluFormula),
		define(program{name: "swiGLU", slow: true}, swiGLUFormula),
		define(program{name: "roughExp2", slow: true}, roughExp2Formula),
		define(program{name: "roughGELU", slow: true}, roughGELUFormula),
		define(program{name: "quantize"}, quantizeFormula),
		define(program{name: "sum", reduction: sum}, sumFormula),
		define(program{name: "sumSquares", reduction: sum}, sumSquaresFormula),
		define(program{name: "max", reduction: maximum}, maxFormula),
		define(program{name: "maxAbs", reduction: maximum}, maxAbsFormula),
	}
}

// define fills in a program's ops. The formula's result must be the last op that it appends.
func define(p program, formula func(p *program) value) *program {
	formula(&p)
	return &p
}

func addFormula(p *program) value { return p.add(p.input(opA), p.input(opB)) }

func affineFormula(p *program) value {
	shifted := p.add(p.input(opA), p.input(opShift))
	return p.mul(shifted, p.input(opScale))
}

func multiplyFormula(p *program) value { return p.mul(affineFormula(p), p.input(opB)) }

func expFormula(p *program) value { return p.exp(affineFormula(p)) }

// geluFormula is max(x, 0) − |x|/2 · erfc(|x|/√2). It takes erfc from formula 7.1.26 of Abramowitz and Stegun, whose
// absolute error is under 1.5e-7.
func geluFormula(p *program) value {
	abs := p.abs(p.input(opA))
	exponent := p.mul(p.mul(abs, p.constant(-0.5)), abs)
	// Stopping at e⁻⁵⁰ keeps the products below from becoming subnormal, which is slow on some CPUs.
	gaussian := p.exp(p.max(exponent, p.constant(-50)))

	// This is the negative of the book's t, which makes all the coefficients positive and the correction negative.
	t := p.div(p.constant(-1), p.polynomial(abs, 0.3275911/math.Sqrt2, 1))
	series := p.polynomial(t, 1.061405429/2, 1.453152027/2, 1.421413741/2, 0.284496736/2, 0.254829592/2)
	correction := p.mul(p.mul(series, p.mul(t, abs)), gaussian)

	relu := p.max(p.input(opA), p.constant(0))
	return p.add(relu, correction)
}

// swiGLUFormula is a/(1 + exp(−a)) · b.
func swiGLUFormula(p *program) value {
	negated := p.mul(p.input(opA), p.constant(-1))
	divisor := p.add(p.exp(negated), p.constant(1))
	silu := p.div(p.input(opA), divisor)
	return p.mul(silu, p.input(opB))
}

// roughExp2Formula is 2 to the power of (a + shift)·scale, which must not be positive. It works as [program.exp] does,
// with the cubic whose largest relative error is least. That error is 7.5e-5.
func roughExp2Formula(p *program) value {
	x := p.max(affineFormula(p), p.constant(-expFloat32.exponentBias))
	magic := 0x1.8p23 + expFloat32.exponentBias
	rounded := p.add(x, p.constant(magic))
	r := p.sub(x, p.add(rounded, p.constant(-magic)))
	twoToR := p.polynomial(r, 0.0551713193, 0.242611198, 0.693261085, 0.999928073)
	return p.mul(twoToR, p.shiftLeft(rounded, uint64(expFloat32.mantissaBits)))
}

// roughGELUFormula is x·Φ(x), with an odd polynomial for Φ − ½. That was fitted to reach ±½ at ±3.75, and to have the
// least largest error in the result, which is 6.1e-4.
func roughGELUFormula(p *program) value {
	const limit = 3.75
	x := p.max(p.input(opA), p.constant(-limit))
	clamped := p.min(x, p.constant(limit))
	slope := p.polynomial(p.mul(clamped, clamped),
		-4.93137569e-07, 2.71713624e-05, -0.000624605894, 0.00792229533, -0.0629115747, 0.396952597)
	return p.mul(p.fma(slope, clamped, p.constant(0.5)), x)
}

// quantizeFormula rounds scale·a and scale·b to int16, and puts them in the low and high halves of a word.
func quantizeFormula(p *program) value {
	round := func(array opcode) value {
		scaled := p.mul(p.input(array), p.input(opScale))
		// Adding 1.5·2²³ leaves the nearest whole number in the lowest bits.
		return p.add(scaled, p.constant(0x1.8p23))
	}
	low := p.and(round(opA), p.constantBits(0xffff))
	high := p.shiftLeft(round(opB), 16)
	return p.or(low, high)
}

func sumFormula(p *program) value { return p.add(p.input(opTotal), p.input(opA)) }

func sumSquaresFormula(p *program) value {
	a := p.input(opA)
	return p.fma(a, a, p.input(opTotal))
}

func maxFormula(p *program) value { return p.max(p.input(opTotal), p.input(opA)) }

func maxAbsFormula(p *program) value { return p.max(p.input(opTotal), p.abs(p.input(opA))) }

// abs clears the sign bit of a float32.
func (p *program) abs(x value) value { return p.and(x, p.constantBits(1<<31-1)) }

// polynomial evaluates a polynomial by Horner's rule. The coefficients run from the highest power down.
func (p *program) polynomial(x value, coefficients ...float64) value {
	y := p.constant(coefficients[0])
	for _, c := range coefficients[1:] {
		y = p.fma(y, x, p.constant(c))
	}
	return y
}

// expSettings is what exp needs to know about a floating-point type.
type expSettings struct {
	mantissaBits int
	exponentBias float64
	// degree is that of the Taylor series, and limit is the largest |x| that exp takes as it is.
	degree int
	limit  float64
}

var (
	expFloat32 = expSettings{mantissaBits: 23, exponentBias: 127, degree: 7, limit: 88}
	expFloat64 = expSettings{mantissaBits: 52, exponentBias: 1023, degree: 13, limit: 709}
)

// exp writes x as n·ln 2 + r with |r| ≤ ln 2 / 2, and returns 2ⁿ times the Taylor series of eʳ. It gives 0 where the
// result would be subnormal, stops rising just before it would overflow, and keeps a NaN.
func (p *program) exp(x value) value {
	s := expFloat32
	if p.double {
		s = expFloat64
	}
	x = p.max(x, p.constant(-s.limit))
	x = p.min(x, p.constant(s.limit))

	// Adding magic rounds x/ln 2 to a whole number n, and leaves the biased exponent of 2ⁿ in the lowest bits.
	magic := math.Ldexp(1.5, s.mantissaBits) + s.exponentBias
	rounded := p.fma(p.constant(math.Log2E), x, p.constant(magic))
	n := p.add(rounded, p.constant(-magic))

	// n·ln 2 is subtracted in two parts. ln2High has so few bits that n times it is exact.
	const ln2High = 0.693359375
	minusLow := p.constant(ln2High - math.Ln2)
	r := p.fma(n, p.constant(-ln2High), x)
	r = p.fma(n, minusLow, r)

	coefficients := make([]float64, s.degree+1)
	for power := range coefficients {
		coefficients[s.degree-power] = 1 / math.Gamma(float64(power+1)) // 1/power!
	}
	expR := p.polynomial(r, coefficients...)
	twoToN := p.shiftLeft(rounded, uint64(s.mantissaBits))
	return p.mul(expR, twoToN)
}
