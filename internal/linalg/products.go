package linalg

// This file computes the dot products of many pairs of vectors, as a Gram matrix needs. It packs the rows as the
// weights of a linear layer, and applies that layer to the columns.

import "sync"

const (
	// productDepth dimensions are summed at a time, and then those sums are added. That loses fewer digits than one
	// long sum does.
	productDepth = 256
	// One task takes this many rows and columns, which fit a core's cache.
	productRows    = 256
	productColumns = 48
)

// Products sets dst[i][j] to rows[i]·columns[j], on all cores. The rows of dst may differ in length, as those of a
// lower triangle do, but none may be longer than a later one.
//
// The sums are float32. Their error is a few parts in 10⁷ of the product of the two vectors' lengths, and a·b has the
// same bits as b·a.
func Products(dst [][]float64, rows, columns [][]float32) { active.products(dst, rows, columns) }

func (k *kernels) products(dst [][]float64, rows, columns [][]float32) {
	if len(rows) == 0 {
		return
	}
	layers := make([]Linear, ceilDiv(len(rows[0]), productDepth))
	for len(rows) > 0 {
		n := min(productRows, len(rows))
		block := dst[:n]
		k.packRows(layers, rows[:n])
		width := len(block[n-1])
		Parallel(ceilDiv(width, productColumns), func(task int) {
			first := task * productColumns
			end := min(width, first+productColumns)
			k.fillColumns(block, layers, columns[first:end], first)
		})
		dst, rows = dst[n:], rows[n:]
	}
}

// packRows fills one layer for each productDepth dimensions. Output i of each has that part of rows[i] as weights.
func (k *kernels) packRows(layers []Linear, rows [][]float32) {
	Parallel(len(layers), func(part int) {
		first := part * productDepth
		layers[part].reshape(len(rows), min(productDepth, len(rows[0])-first))
		k.setRows(&layers[part], func(i int) []float32 { return rows[i][first:] })
	})
}

// productBuffers is the working memory of one task. Each matrix has a row for each of the task's columns.
type productBuffers struct{ input, partial, total Matrix }

var productBufferPool = sync.Pool{New: func() any { return new(productBuffers) }}

// fillColumns fills in one column of dst for each of the given vectors, beginning at the column first.
func (k *kernels) fillColumns(dst [][]float64, layers []Linear, columns [][]float32, first int) {
	b := productBufferPool.Get().(*productBuffers)
	defer productBufferPool.Put(b)

	for part := range layers {
		layer := &layers[part]
		b.input.Resize(len(columns), layer.inputs)
		for j, column := range columns {
			copy(b.input.Row(j), column[part*productDepth:][:layer.inputs])
		}
		if part == 0 {
			layer.apply(k, nil, &b.total, &b.input)
			continue
		}
		layer.apply(k, nil, &b.partial, &b.input)
		for j := range columns {
			k.add(b.total.Row(j), b.total.Row(j), b.partial.Row(j), 0, 0)
		}
	}

	// The total is the transpose of what dst needs. A short row of dst takes only some of the columns, or none.
	end := first + len(columns)
	for i, row := range dst {
		out := row[min(len(row), first):min(len(row), end)]
		sums := b.total.data[i:]
		for j := range out {
			out[j] = float64(sums[j*b.total.stride])
		}
	}
}
