package numeric

import (
	"math"
	"sync"
)

const (
	// productDepth values are summed at a time, which loses fewer digits than one long sum.
	productDepth = 256
	// A task is so many rows against so many columns, which fits a core's cache.
	productRows, productColumns = 256, 48
)

type productScratch struct{ x, part, total Matrix }

var productScratches = sync.Pool{New: func() any { return new(productScratch) }}

// Products sets dst[i][j] to rows[i]·columns[j], on all cores. No row of dst may be longer than a later one.
// The sums are float32, good to a few parts in 10⁷ of the two lengths' product, and exactly symmetric.
func Products(dst [][]float64, rows, columns [][]float32) { active.products(dst, rows, columns) }

func (k *kernels) products(dst [][]float64, rows, columns [][]float32) {
	for len(rows) > 0 {
		n, size := min(productRows, len(rows)), len(rows[0])
		parts := make([]*Weights, (size+productDepth-1)/productDepth)
		Parallel(len(parts), func(p int) {
			w := newWeights(n, min(productDepth, size-p*productDepth), Float32, func(n int) []uint32 { return make([]uint32, n) })
			for i, row := range rows[:n] {
				panel := w.panel(i / panelWidth)[i%panelWidth:]
				for at, v := range row[p*productDepth:][:w.inputs] {
					panel[at*panelWidth] = math.Float32bits(v)
				}
			}
			parts[p] = w
		})
		longest := len(dst[n-1])
		Parallel((longest+productColumns-1)/productColumns, func(task int) {
			first := task * productColumns
			k.productTask(dst[:n], parts, columns[first:min(longest, first+productColumns)], first)
		})
		dst, rows = dst[n:], rows[n:]
	}
}

// productTask fills in some columns, which begin at first.
func (k *kernels) productTask(dst [][]float64, parts []*Weights, columns [][]float32, first int) {
	s := productScratches.Get().(*productScratch)
	defer productScratches.Put(s)
	for p, w := range parts {
		s.x.Resize(len(columns), w.inputs)
		for j, column := range columns {
			copy(s.x.Row(j), column[p*productDepth:][:w.inputs])
		}
		if p == 0 {
			w.apply(k, nil, &s.total, &s.x)
			continue
		}
		w.apply(k, nil, &s.part, &s.x)
		for j := range columns {
			k.add(s.total.Row(j), s.total.Row(j), s.part.Row(j), 0, 0)
		}
	}
	for i, row := range dst {
		row, sums := row[min(len(row), first):min(len(row), first+len(columns))], s.total.data[i:]
		for j := range row {
			row[j] = float64(sums[j*s.total.stride])
		}
	}
}
