package linalg

// This file has the matrix product. The rows of the input are cut into tiles, which are as many rows as a kernel can
// keep in registers, and the tiles are grouped into blocks, which fit a core's cache. One task multiplies one block
// by one panel of the weights.

import "math"

// blockBytes is about the size of a block.
const blockBytes = 320 << 10

// tileArgs describes the product of one tile of input with one panel.
type tileArgs struct {
	// x has the tile's rows, and dst gets panelWidth outputs for each. A stride is the distance between two rows.
	dst, x             []float32
	dstStride, xStride int
	rows               int

	panel  []uint32
	steps  int
	format Format
	bias   []float32

	// prefetch begins at a quarter of the next panel, which the kernel may load into the cache as it works.
	prefetch []uint32
}

// Apply sets each row of dst to the layer's output for that row of x. It resizes dst. The pool may be nil.
func (l *Linear) Apply(pool *WorkerPool, dst, x *Matrix) { l.apply(&active, pool, dst, x) }

func (l *Linear) apply(k *kernels, pool *WorkerPool, dst, x *Matrix) {
	if x.cols != l.inputs || dst == x {
		panic("linalg: Apply needs one column of x for each input, and a separate dst")
	}
	dst.Resize(x.rows, l.outputs)
	switch l.format {
	case Int8:
		x = x.quantize(k, pool)
	case W8A8:
		x = x.roundBlocks(k, pool)
	}

	panels := panelsFor(l.outputs)
	tileRows := k.tileRows[l.format]
	tiles := ceilDiv(x.rows, tileRows)
	// With at least four tiles, a block prefetches the whole of the next panel.
	tilesPerBlock := max(4, blockBytes/(4*l.steps()*tileRows))
	blocks := ceilDiv(tiles, tilesPerBlock)

	pool.For(blocks*panels, func(task int) {
		block, p := task/panels, task%panels
		firstTile := block * tiles / blocks
		endTile := (block + 1) * tiles / blocks
		nextPanel := l.panel((p + 1) % panels)
		args := tileArgs{
			dstStride: dst.stride,
			xStride:   x.stride,
			panel:     l.panel(p),
			steps:     l.steps(),
			format:    l.format,
			bias:      l.bias[p*panelWidth:],
		}
		for tile := firstTile; tile < endTile; tile++ {
			// Rows are spread evenly, because a last tile of one or two rows would run far below peak speed.
			firstRow := tile * x.rows / tiles
			endRow := (tile + 1) * x.rows / tiles
			quarter := min(tile-firstTile, 3)

			args.rows = endRow - firstRow
			args.x = x.data[firstRow*x.stride:]
			args.dst = dst.data[firstRow*dst.stride+p*panelWidth:]
			args.prefetch = nextPanel[quarter*(len(nextPanel)/4):]
			k.tile(&args)
		}
	})
}

// quantize returns the rows in the form that an Int8 layer reads: pairs of int16, followed by the row's scale.
// As in the layer's panels, column k is paired with column k+pairs.
func (m *Matrix) quantize(k *kernels, pool *WorkerPool) *Matrix {
	// Each row is scaled to this Euclidean length. So no value overflows an int16, and no dot product with the int8
	// weights of up to 250,000 inputs overflows an int32.
	const scaledLength = 32000

	pairs := (m.cols + 1) / 2
	quantized := m.quantizedBuffer(pairs + 1)
	pool.For(m.rows, func(r int) {
		row, out := m.Row(r), quantized.Row(r)
		length := float32(math.Sqrt(float64(k.sumSquares(row))))
		scale := max(length/scaledLength, 0x1p-60)
		// With an odd number of columns, the second half ends in the row's padding, whose weight is 0.
		secondHalf := m.data[r*m.stride+pairs:]
		k.quantize(out[:pairs], row, secondHalf, 1/scale, 0)
		out[pairs] = scale
	})
	return quantized
}
