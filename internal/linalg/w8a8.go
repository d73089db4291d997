package linalg

// This file has the format W8A8, in which both the weights and the inputs (or "activations") are rounded to 8 bits.
//
// A transformer's inputs have a few values that are far larger than the rest. With one scale for a whole row, the rest
// would be rounded to nearly nothing. Two things prevent that:
//
//   - A row is cut into blocks of 64 values, and each block of inputs has a scale of its own.
//   - Each block is first rotated by a Hadamard matrix, which spreads a large value evenly over the block. The weights
//     are rotated in the same way, so the dot products do not change. QuaRot (Ashkboos et al., 2024) has the idea.

import "math"

const (
	blockSize = 64 // values
	// blockSteps is the number of words that hold a block's bytes.
	blockSteps = blockSize / 4
	// roundedWords is the size of a rounded block of inputs. Its bytes are followed by two more words:
	//
	//	the scale       a float32, which times a byte gives the rotated value
	//	the correction  an int32, −weightOffset times the sum of the bytes
	roundedWords = blockSteps + 2

	// Each pair of neighbours in a block of inputs is scaled so that |a| + |b| is at most pairLimit, or one more after
	// rounding. Two products with weights of up to 255 then fit an int16, which CPUs without dot products need.
	pairLimit = 127
	// leastPair stands in for the largest pair of a block of zeros, which would otherwise be divided by 0.
	leastPair = 0x1p-60
)

// blocksFor returns the number of blocks that hold so many values.
func blocksFor(values int) int { return ceilDiv(values, blockSize) }

// roundBlocks returns the rows in the form that a W8A8 layer reads.
func (m *Matrix) roundBlocks(k *kernels, pool *WorkerPool) *Matrix {
	rounded := m.quantizedBuffer(blocksFor(m.cols) * roundedWords)
	wholeBlocks := m.cols / blockSize
	pool.For(m.rows, func(r int) {
		row, out := m.Row(r), rounded.Row(r)
		if wholeBlocks > 0 {
			k.roundBlocks(out, row[:wholeBlocks*blockSize])
		}
		if rest := row[wholeBlocks*blockSize:]; len(rest) > 0 {
			padded := make([]float32, blockSize)
			copy(padded, rest)
			k.roundBlocks(out[wholeBlocks*roundedWords:], padded)
		}
	})
	return rounded
}

// setRowW8A8 rotates one output's weights, rounds them to whole multiples of max|w|/127, and stores them as output j
// of a panel. raw has them as little-endian float32.
func (l *Linear) setRowW8A8(panel []uint32, j int, raw []byte) {
	if l.rowBuffer == nil {
		l.rowBuffer = make([]float32, 4*l.steps())
	}
	weights := l.rowBuffer
	DecodeFloats(weights[:l.inputs], raw)
	clear(weights[l.inputs:])

	active.rotate(weights)
	scale := max(active.maxAbs(weights)/127, 0x1p-100)
	// Rotating both vectors multiplies their dot product by blockSize, which this scale takes out again.
	panel[l.steps()*panelWidth+j] = math.Float32bits(scale / blockSize)

	// Adding 1.5·2²³ leaves the nearest whole number in the lowest bits.
	active.affine(weights, weights, weights, 1/scale, 0)
	active.affine(weights, weights, weights, 1, 0x1.8p23+weightOffset)
	for step := range len(weights) / 4 {
		w := (*[4]float32)(weights[4*step:])
		panel[step*panelWidth+j] = lowByte(w[0]) | lowByte(w[1])<<8 | lowByte(w[2])<<16 | lowByte(w[3])<<24
	}
}

func lowByte(x float32) uint32 { return math.Float32bits(x) & 0xff }

// rowW8A8 undoes [Linear.setRowW8A8], apart from the rounding.
func (l *Linear) rowW8A8(dst []float32, panel []uint32, j int) {
	scale := math.Float32frombits(panel[l.steps()*panelWidth+j])
	weights := make([]float32, 4*l.steps())
	for k := range weights {
		weights[k] = float32(storedWeight(panel[k/4*panelWidth+j], k%4)) * scale
	}
	// A second rotation gives blockSize times the first one's input, and the scale was divided by that.
	active.rotate(weights)
	copy(dst, weights[:l.inputs])
}

// storedWeight returns one of the four weights in a word of a panel.
func storedWeight(word uint32, i int) int32 { return int32(int8(uint8(word>>(8*i)) - weightOffset)) }
