package numeric

import "sync"

const (
	// A tile is productHeight columns against productWidth rows, over productDepth of their values.
	productHeight, productWidth, productDepth = 6, 8, 256
	// A task is productTiles tiles' columns against productPanels tiles' rows, which fits a core's cache.
	productTiles, productPanels = 8, 32
)

type (
	productSums [productHeight][productWidth]float64
	// The rows are a cache line longer than they need be, to stay out of each other's sets.
	productRows [productHeight][productDepth + 8]float64

	productScratch struct {
		x    productRows
		sums [productTiles][productPanels]productSums
	}
)

var productScratches = sync.Pool{New: func() any { return new(productScratch) }}

// Products sets dst[i][j] to rows[i]·columns[j], on all cores. No row of dst may be longer than a later one.
// The products are exact and are summed in float64, in an order that makes the result symmetric.
func Products(dst [][]float64, rows, columns [][]float32) { active.products(dst, rows, columns) }

func (k *kernels) products(dst [][]float64, rows, columns [][]float32) {
	const tall, wide = productPanels * productWidth, productTiles * productHeight
	var packed []float32
	for ; len(rows) > 0; dst, rows = dst[min(tall, len(rows)):], rows[min(tall, len(rows)):] {
		n, size := min(tall, len(rows)), len(rows[0])
		panels, padded := (n+productWidth-1)/productWidth, (size+3)&^3
		if packed == nil {
			packed = make([]float32, panels*productWidth*padded)
		}
		Parallel(panels, func(p int) {
			panel := packed[p*productWidth*padded:]
			for j, row := range rows[p*productWidth : min(n, (p+1)*productWidth)] {
				for at, v := range row[:size] {
					panel[at*productWidth+j] = v
				}
			}
		})
		longest := len(dst[n-1])
		Parallel((longest+wide-1)/wide, func(task int) {
			k.productTask(dst[:n], packed, size, columns[:min(longest, (task+1)*wide)], task*wide)
		})
	}
}

// productTask fills in the columns from first on.
func (k *kernels) productTask(dst [][]float64, packed []float32, size int, columns [][]float32, first int) {
	s := productScratches.Get().(*productScratch)
	defer productScratches.Put(s)
	panels, padded := (len(dst)+productWidth-1)/productWidth, (size+3)&^3
	for tile := range s.sums {
		clear(s.sums[tile][:panels])
	}
	for at := 0; at < size; at += productDepth {
		depth := min(productDepth, padded-at)
		for tile, j := 0, first; j < len(columns); tile, j = tile+1, j+productHeight {
			for r, column := range columns[j:min(len(columns), j+productHeight)] {
				part := column[at:min(size, at+depth)]
				k.widen(s.x[r][:], part)
				clear(s.x[r][len(part):depth])
			}
			for p := range panels {
				if j < len(dst[min(len(dst), (p+1)*productWidth)-1]) {
					k.product(&s.sums[tile][p], &s.x, packed[(p*padded+at)*productWidth:][:depth*productWidth])
				}
			}
		}
	}
	for i, row := range dst {
		for tile, j := 0, first; j < min(len(row), len(columns)); tile, j = tile+1, j+productHeight {
			sums := &s.sums[tile][i/productWidth]
			for r := range min(productHeight, len(row)-j) {
				row[j+r] = sums[r][i%productWidth]
			}
		}
	}
}
