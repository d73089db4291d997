package linalg

import "math"

// portableTileRows is the most rows that tileGo takes.
const portableTileRows = 8

// portable is the set of kernels in plain Go. It runs on every CPU, and the assembly is tested against it.
var portable = kernels{
	name:        "go",
	tile:        tileGo,
	tileRows:    [formats]int{portableTileRows, portableTileRows, portableTileRows, portableTileRows},
	transpose:   transposeGo,
	rotate:      rotateGo,
	roundBlocks: roundBlocksGo,
	dotRows:     dotRowsGo,
	weightedSum: weightedSumGo,

	add:      forEach(func(a, b, _, _ float32) float32 { return a + b }),
	affine:   forEach(func(a, _, scale, shift float32) float32 { return (a + shift) * scale }),
	multiply: forEach(func(a, b, scale, shift float32) float32 { return (a + shift) * scale * b }),
	exp:      forEach(func(a, _, scale, shift float32) float32 { return exp32((a + shift) * scale) }),
	exp64:    forEach(func(a, _, scale, shift float64) float64 { return math.Exp((a + shift) * scale) }),
	gelu:     forEach(geluGo),
	swiGLU:   forEach(func(a, b, _, _ float32) float32 { return a / float32(1+math.Exp(-float64(a))) * b }),
	quantize: forEach(func(a, b, scale, _ float32) float32 {
		return math.Float32frombits(int16Bits(a*scale) | int16Bits(b*scale)<<16)
	}),

	roughExp2: forEach(func(a, _, scale, shift float32) float32 { return exp32((a + shift) * scale * math.Ln2) }),
	roughGELU: forEach(geluGo),

	sum:        reduce(0, func(total, a float64) float64 { return total + a }),
	sumSquares: reduce(0, func(total, a float64) float64 { return total + a*a }),
	max:        reduce(math.Inf(-1), math.Max),
	maxAbs:     reduce(math.Inf(-1), func(total, a float64) float64 { return max(total, math.Abs(a)) }),

	dot:          dotGo,
	selectFirst:  selectFirstGo,
	selectSecond: selectSecondGo,
}

// forEach makes an elementwise kernel from its formula for one value.
func forEach[T float32 | float64](formula func(a, b, scale, shift T) T) elementwise[T] {
	return func(dst, a, b []T, scale, shift T) {
		for i := range dst {
			dst[i] = formula(a[i], b[i], scale, shift)
		}
	}
}

// reduce makes a reduction from its formula for one more value. The running total is a float64.
func reduce(initial float64, formula func(total, a float64) float64) reduction {
	return func(x []float32) float32 {
		total := initial
		for _, a := range x {
			total = formula(total, float64(a))
		}
		return float32(total)
	}
}

func exp32(x float32) float32 { return float32(math.Exp(float64(x))) }

func geluGo(x, _, _, _ float32) float32 { return x / 2 * float32(math.Erfc(-float64(x)/math.Sqrt2)) }

// int16Bits rounds x to an int16, and returns that in the low half of a word.
func int16Bits(x float32) uint32 {
	rounded := int16(math.RoundToEven(float64(x)))
	return uint32(uint16(rounded))
}

func tileGo(t *tileArgs) {
	switch t.format {
	case Int8:
		tileInt8Go(t)
	case W8A8:
		tileW8A8Go(t)
	default:
		tileFloatGo(t)
	}
}

func tileFloatGo(t *tileArgs) {
	var sums [portableTileRows][panelWidth]float32
	for r := range t.rows {
		copy(sums[r][:], t.bias)
	}
	// The panel is converted to float32 a chunk at a time, and all the rows share that work.
	const chunkSteps = 128
	var buffer [chunkSteps][panelWidth]float32
	for first := 0; first < t.steps; first += chunkSteps {
		weights := buffer[:min(chunkSteps, t.steps-first)]
		unpack(weights, t.panel, first, t.format)
		for r := range t.rows {
			accumulate(&sums[r], t.x[r*t.xStride+first:], weights)
		}
	}
	for r := range t.rows {
		copy(t.dst[r*t.dstStride:], sums[r][:])
	}
}

// unpack converts a panel's steps to float32, from the step first on.
func unpack(dst [][panelWidth]float32, panel []uint32, first int, format Format) {
	for k := range dst {
		if format == Float32 {
			for j, word := range panel[(first+k)*panelWidth:][:panelWidth] {
				dst[k][j] = math.Float32frombits(word)
			}
			continue
		}
		for j, word := range panel[(first+k)*halfWidth:][:halfWidth] {
			dst[k][j] = math.Float32frombits(word << 16)
			dst[k][j+halfWidth] = math.Float32frombits(word & 0xffff0000)
		}
	}
}

// accumulate adds Σₖ x[k]·weights[k][j] to each sums[j]. It takes eight sums at a time, in separate variables, because
// Go keeps those in registers and does not do so for an array.
func accumulate(sums *[panelWidth]float32, x []float32, weights [][panelWidth]float32) {
	x = x[:len(weights)]
	for j := 0; j < panelWidth; j += 8 {
		s := (*[8]float32)(sums[j:])
		s0, s1 := s[0], s[1]
		s2, s3 := s[2], s[3]
		s4, s5 := s[4], s[5]
		s6, s7 := s[6], s[7]
		for k, v := range x {
			w := (*[8]float32)(weights[k][j:])
			s0 += v * w[0]
			s1 += v * w[1]
			s2 += v * w[2]
			s3 += v * w[3]
			s4 += v * w[4]
			s5 += v * w[5]
			s6 += v * w[6]
			s7 += v * w[7]
		}
		*s = [8]float32{s0, s1, s2, s3, s4, s5, s6, s7}
	}
}

// tileInt8Go reads rows in the form that [Matrix.quantize] gives them.
func tileInt8Go(t *tileArgs) {
	for r := range t.rows {
		x := t.x[r*t.xStride:]
		var sums [panelWidth]int32
		for k := range t.steps {
			pair := math.Float32bits(x[k])
			first, second := int32(int16(pair)), int32(pair)>>16
			for j, word := range t.panel[k*halfWidth:][:halfWidth] {
				sums[2*j] += first*int32(int8(word)) + second*int32(int8(word>>8))
				sums[2*j+1] += first*int32(int8(word>>16)) + second*int32(int8(word>>24))
			}
		}

		rowScale := x[t.steps]
		for j, sum := range sums {
			outputScale := math.Float32frombits(t.panel[t.steps*halfWidth+j])
			t.dst[r*t.dstStride+j] = float32(sum)*rowScale*outputScale + t.bias[j]
		}
	}
}

func transposeGo(dst []float32, rows [lanes][]float32) {
	for i, row := range rows {
		for k, v := range row {
			dst[k*panelWidth+i] = v
		}
	}
}

func dotRowsGo(dst, q []float32, rows Rows, offset int) {
	for i := range dst {
		dst[i] = float32(dotGo(q, rows.row(i)[offset:]))
	}
}

func weightedSumGo(dst, weights []float32, rows Rows, offset int) {
	clear(dst)
	for i, w := range weights {
		for j, v := range rows.row(i)[offset:][:len(dst)] {
			dst[j] += w * v
		}
	}
}

// dotGo keeps four sums, so that each addition need not wait for the one before.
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
