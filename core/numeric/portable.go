package numeric

import "math"

const portableRows = 8

// portable runs on every processor, and is the standard that assembly is tested against.
var portable = kernels{
	name:     "go",
	tileRows: portableRows,
	tile:     tileGo,
	dots:     dotsGo,
	mix:      mixGo,
	exp:      each(math.Exp),
	silu:     each(func(x float64) float64 { return x / (1 + math.Exp(-x)) }),
	gelu:     each(func(x float64) float64 { return x / 2 * math.Erfc(-x/math.Sqrt2) }),
}

func each(f func(float64) float64) func([]float32) {
	return func(x []float32) {
		for i, v := range x {
			x[i] = float32(f(float64(v)))
		}
	}
}

func tileGo(t *tileArgs) {
	const depth = 128
	var sums [portableRows][panelWidth]float32
	var wide [depth][panelWidth]float32
	for r := range t.rows {
		copy(sums[r][:], t.bias)
	}
	for first := 0; first < t.inputs; first += depth {
		part := wide[:min(depth, t.inputs-first)]
		widen(part, t.panel, first, t.format)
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

// widen unpacks a panel's weights for the inputs from first on.
func widen(dst [][panelWidth]float32, panel []uint32, first int, format Format) {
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
		dst[i] = float32(Dot(q, rows.row(i)[offset:]))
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
