package linalg

import "math"

// rotateGo multiplies each block by the Hadamard matrix of order 64, whose entries are 1 and −1. It is the fast
// Walsh–Hadamard transform: each step, called a butterfly, replaces two values by their sum and their difference.
func rotateGo(x []float32) {
	for distance := 1; distance < blockSize; distance *= 2 {
		for i := range x {
			if i&distance == 0 {
				x[i], x[i+distance] = x[i]+x[i+distance], x[i]-x[i+distance]
			}
		}
	}
}

func roundBlocksGo(dst, x []float32) {
	for b := range len(x) / blockSize {
		block := [blockSize]float32(x[b*blockSize:])
		rotateGo(block[:])
		largestPair := float32(leastPair)
		for i := 0; i < blockSize; i += 2 {
			largestPair = max(largestPair, abs32(block[i])+abs32(block[i+1]))
		}

		var words [blockSteps]uint32
		var total int32
		for i, v := range block {
			rounded := int8(math.RoundToEven(float64(v * (pairLimit / largestPair))))
			words[i/4] |= uint32(uint8(rounded)) << (8 * (i % 4))
			total += int32(rounded)
		}

		out := dst[b*roundedWords:]
		for i, word := range words {
			out[i] = math.Float32frombits(word)
		}
		out[blockSteps] = largestPair * (1.0 / pairLimit)
		out[blockSteps+1] = math.Float32frombits(uint32(-weightOffset * total))
	}
}

func abs32(x float32) float32 { return float32(math.Abs(float64(x))) }

// tileW8A8Go reads rows in the form that [Matrix.roundBlocks] gives them.
func tileW8A8Go(t *tileArgs) {
	var totals [portableTileRows][panelWidth]float32
	// A block of the panel is converted to float32, which holds its sums exactly. All the rows share that work.
	var weights [blockSize][panelWidth]float32
	for b := range t.steps / blockSteps {
		for k := range weights {
			for j, word := range t.panel[(b*blockSteps+k/4)*panelWidth:][:panelWidth] {
				weights[k][j] = float32(storedWeight(word, k%4))
			}
		}
		for r := range t.rows {
			addBlock(&totals[r], t.x[r*t.xStride+b*roundedWords:], weights[:])
		}
	}

	scales := t.panel[t.steps*panelWidth:]
	for r := range t.rows {
		for j, total := range totals[r] {
			t.dst[r*t.dstStride+j] = total*math.Float32frombits(scales[j]) + t.bias[j]
		}
	}
}

// addBlock adds the products of one rounded block of inputs and its weights to the totals.
func addBlock(totals *[panelWidth]float32, rounded []float32, weights [][panelWidth]float32) {
	var inputs [blockSize]float32
	for k := range inputs {
		inputs[k] = float32(int8(math.Float32bits(rounded[k/4]) >> (8 * (k % 4))))
	}
	var sums [panelWidth]float32
	accumulate(&sums, inputs[:], weights)
	scale := rounded[blockSteps]
	for j, sum := range sums {
		totals[j] += sum * scale
	}
}
