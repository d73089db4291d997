package numeric

import "math"

const portableRows = 8

// portable runs on every processor, and is the standard that assembly is tested against.
var portable = kernels{
	name: "go", tileRows: portableRows, tile: tileGo, dots: dotsGo, mix: mixGo,

	add:      each(func(a, b, _, _ float32) float32 { return a + b }),
	multiply: each(func(a, b, s, t float32) float32 { return (a + t) * s * b }),
	affine:   each(func(a, _, s, t float32) float32 { return (a + t) * s }),
	exp:      each(func(a, _, s, t float32) float32 { return float32(math.Exp(float64((a + t) * s))) }),
	expWide:  each(func(a, _, s, t float64) float64 { return math.Exp((a + t) * s) }),
	gelu:     each(func(a, _, _, _ float32) float32 { return a / 2 * float32(math.Erfc(-float64(a)/math.Sqrt2)) }),
	gate:     each(func(a, b, _, _ float32) float32 { return a / float32(1+math.Exp(-float64(a))) * b }),
	// The bits of pair's result are s·a and s·b, as two int16.
	pair: each(func(a, b, s, _ float32) float32 {
		whole := func(x float32) uint32 { return uint32(uint16(int16(math.RoundToEven(float64(x * s))))) }
		return math.Float32frombits(whole(a) | whole(b)<<16)
	}),

	sum:     fold(0, func(total, a float64) float64 { return total + a }),
	squares: fold(0, func(total, a float64) float64 { return total + a*a }),
	largest: fold(math.Inf(-1), math.Max),

	dot: dotGo, rise: riseGo, fall: fallGo,
}

func each[T float32 | float64](f func(a, b, s, t T) T) lanewise[T] {
	return func(dst, a, b []T, s, t T) {
		for i := range dst {
			dst[i] = f(a[i], b[i], s, t)
		}
	}
}

func fold(start float64, f func(total, a float64) float64) func([]float32) float32 {
	return func(x []float32) float32 {
		total := start
		for _, a := range x {
			total = f(total, float64(a))
		}
		return float32(total)
	}
}

func tileGo(t *tileArgs) {
	if t.format == Int8 {
		tileInt8Go(t)
		return
	}
	const depth = 128
	var sums [portableRows][panelWidth]float32
	var wide [depth][panelWidth]float32
	for r := range t.rows {
		copy(sums[r][:], t.bias)
	}
	for first := 0; first < t.inputs; first += depth {
		part := wide[:min(depth, t.inputs-first)]
		unpack(part, t.panel, first, t.format)
		for r := range t.rows {
			x := t.x[r*t.xStride+first:][:len(part)]
			for j := 0; j < panelWidth; j += 8 {
				s := (*[8]float32)(sums[r][j:])
				s0, s1, s2, s3, s4, s5, s6, s7 := s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7]
				for k, v := range x {
					w := (*[8]float32)(part[k][j:])
					s0, s1, s2, s3 = s0+v*w[0], s1+v*w[1], s2+v*w[2], s3+v*w[3]
					s4, s5, s6, s7 = s4+v*w[4], s5+v*w[5], s6+v*w[6], s7+v*w[7]
				}
				*s = [8]float32{s0, s1, s2, s3, s4, s5, s6, s7}
			}
		}
	}
	for r := range t.rows {
		copy(t.dst[r*t.dstStride:], sums[r][:])
	}
}

func tileInt8Go(t *tileArgs) {
	for r := range t.rows {
		var sums [panelWidth]int32
		x := t.x[r*t.xStride:]
		for k := range t.inputs {
			first, second := int32(int16(math.Float32bits(x[k]))), int32(math.Float32bits(x[k]))>>16
			for j, word := range t.panel[k*16:][:16] {
				sums[2*j] += first*int32(int8(word)) + second*int32(int8(word>>8))
				sums[2*j+1] += first*int32(int8(word>>16)) + second*int32(int8(word>>24))
			}
		}
		for j, sum := range sums {
			t.dst[r*t.dstStride+j] = float32(sum)*x[t.inputs]*math.Float32frombits(t.panel[t.inputs*16+j]) + t.bias[j]
		}
	}
}

// unpack widens a panel's weights for the inputs from first on.
func unpack(dst [][panelWidth]float32, panel []uint32, first int, format Format) {
	for k := range dst {
		if format == Float32 {
			for j, word := range panel[(first+k)*32:][:32] {
				dst[k][j] = math.Float32frombits(word)
			}
			continue
		}
		for j, word := range panel[(first+k)*16:][:16] {
			dst[k][j], dst[k][j+16] = math.Float32frombits(word<<16), math.Float32frombits(word&0xffff0000)
		}
	}
}

func dotsGo(dst, q []float32, rows Rows, offset int) {
	for i := range dst {
		dst[i] = float32(dotGo(q, rows.row(i)[offset:]))
	}
}

func mixGo(dst, weights []float32, rows Rows, offset int) {
	clear(dst)
	for i, w := range weights {
		for j, v := range rows.row(i)[offset:][:len(dst)] {
			dst[j] += w * v
		}
	}
}

func dotGo(a, b []float32) float64 {
	var s0, s1, s2, s3 float64
	b = b[:len(a)]
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0 += float64(a[0]) * float64(b[0])
		s1 += float64(a[1]) * float64(b[1])
		s2 += float64(a[2]) * float64(b[2])
		s3 += float64(a[3]) * float64(b[3])
	}
	for i := range a {
		s0 += float64(a[i]) * float64(b[i])
	}
	return (s0 + s1) + (s2 + s3)
}
