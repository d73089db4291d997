package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// constants holds eight copies of each float32 that the kernels use, by its bits.
type constants map[uint32]Mem

func (c constants) bits(b uint32) Mem {
	if _, ok := c[b]; !ok {
		c[b] = GLOBL(fmt.Sprintf("c%08x", b), RODATA|NOPTR)
		for lane := range 8 {
			DATA(4*lane, U32(b))
		}
	}
	return c[b]
}

func (c constants) of(v float64) Mem { return c.bits(math.Float32bits(float32(v))) }

func (c constants) load(v float64) reg.VecVirtual {
	r := YMM()
	VMOVUPS(c.of(v), r)
	return r
}

// horner evaluates a polynomial whose coefficients run from the highest power down.
func (c constants) horner(x reg.VecVirtual, coefficients ...float64) reg.VecVirtual {
	p := c.load(coefficients[0])
	for _, a := range coefficients[1:] {
		VFMADD213PS(c.of(a), x, p)
	}
	return p
}

// exp writes x = n·ln 2 + r with |r| ≤ ln 2 / 2, and returns 2ⁿ times the Taylor series of eʳ
// to the seventh power. Inputs are clamped to [-87, 88]; NaN passes through.
func (c constants) exp(x reg.VecVirtual) reg.VecVirtual {
	const ln2High = 0.693359375 // few enough bits that n times it is exact
	r, n := YMM(), YMM()
	VMAXPS(x, c.load(-87), r)
	VMINPS(r, c.load(88), r)
	VMULPS(c.of(math.Log2E), r, n)
	VROUNDPS(U8(0), n, n)
	VFNMADD231PS(c.of(ln2High), n, r)
	VFNMADD231PS(c.of(math.Ln2-ln2High), n, r)
	p := c.horner(r, 1.0/5040, 1.0/720, 1.0/120, 1.0/24, 1.0/6, 0.5, 1, 1)
	VCVTPS2DQ(n, n)
	VPADDD(c.bits(127), n, n)
	VPSLLD(U8(23), n, n)
	VMULPS(n, p, p)
	return p
}

// silu is x / (1 + e⁻ˣ).
func (c constants) silu(x reg.VecVirtual) reg.VecVirtual {
	negated := YMM()
	VXORPS(c.bits(1<<31), x, negated)
	e := c.exp(negated)
	VADDPS(c.of(1), e, e)
	VDIVPS(e, x, e)
	return e
}

// gelu is max(x, 0) − |x|/2 · erfc(|x|/√2), with erfc from Abramowitz and Stegun 7.1.26
// (absolute error under 1.5e-7).
func (c constants) gelu(x reg.VecVirtual) reg.VecVirtual {
	size, square := YMM(), YMM()
	VANDPS(c.bits(1<<31-1), x, size)
	t := c.horner(size, 0.3275911/math.Sqrt2, 1)
	VDIVPS(t, c.load(1), t)
	tail := c.horner(t, 1.061405429/2, -1.453152027/2, 1.421413741/2, -0.284496736/2, 0.254829592/2, 0)
	VMULPS(x, x, square)
	VMULPS(c.of(-0.5), square, square)
	VMULPS(c.exp(square), tail, tail)
	y := c.load(0)
	VMAXPS(x, y, y)
	VFNMADD231PS(size, tail, y)
	return y
}

// activations emits functions that map x[0:n] in place, for n a positive multiple of 8.
func activations() {
	c := constants{}
	emit := func(name string, f func(reg.VecVirtual) reg.VecVirtual) {
		TEXT(name, NOSPLIT, "func(x *float32, n int)")
		Pragma("noescape")
		at, left := Mem{Base: Load(Param("x"), GP64())}, Load(Param("n"), GP64())
		Label("next")
		x := YMM()
		VMOVUPS(at, x)
		VMOVUPS(f(x), at)
		ADDQ(U32(32), at.Base)
		SUBQ(U32(8), left)
		JNZ(LabelRef("next"))
		VZEROUPPER()
		RET()
	}
	emit("expAVX2", c.exp)
	emit("siluAVX2", c.silu)
	emit("geluAVX2", c.gelu)
}
