package chart

// Row is a named value: a bar or, if Low and High are set, a dot with its interval.
type Row struct {
	Name, Colour     string
	Value, Low, High float64
	// Text stands beside it.
	Text string
	// Beside, if set, is another value, marked in grey.
	Beside *float64
}

// Rows is values listed down the page, on one axis. They are bars if the axis reaches zero.
type Rows struct {
	Title string
	X     Axis
	Rows  []Row
	// Beside names the grey marks, and Rules are values that hold for all rows.
	Beside string
	Rules  []Rule
}

// SVG draws the rows.
func (r Rows) SVG() string {
	const pitch, longest = 20, 48
	var names, texts float64
	for _, row := range r.Rows {
		names, texts = max(names, textWidth(Cut(row.Name, longest))), max(texts, textWidth(row.Text))
		if r.X.cover(row.Value); !r.X.Zero {
			r.X.cover(row.Low, row.High)
		}
		if row.Beside != nil {
			r.X.cover(*row.Beside)
		}
	}
	for _, rule := range r.Rules {
		r.X.cover(rule.X)
	}
	var c canvas
	left, top := names+12, 6.0
	w := max(width, left+300+texts)
	if r.Beside != "" {
		top += c.legend([]key{{r.Beside, Grey}}, left, w)
	}
	top += line * float64(len(r.Rules))
	bottom := top + pitch*float64(len(r.Rows))
	r.X.place(left, w-texts-12)
	c.across(&r.X, top, bottom)
	for i, rule := range r.Rules {
		x, y := r.X.at(rule.X), top-line*float64(i)
		c.line(x, y-line+3, x, bottom, Grey, "stroke-dasharray", "4 3")
		if x < (r.X.from+r.X.to)/2 {
			c.text(x+4, y-3, "start", faint, rule.Name)
		} else {
			c.text(x-4, y-3, "end", faint, rule.Name)
		}
	}
	for i, row := range r.Rows {
		x, y := r.X.at(row.Value), top+pitch*(float64(i)+0.5)
		c.text(left-8, y+4, "end", ink, Cut(row.Name, longest))
		c.text(w-4, y+4, "end", ink, row.Text)
		if row.Beside != nil {
			c.shape("rect", r.Beside, "x", r.X.at(*row.Beside)-1, "y", y-6, "width", 2, "height", 12, "fill", Grey)
		}
		if r.X.Zero {
			c.shape("rect", row.Name, "x", left, "y", y-7, "width", x-left, "height", 14, "fill", row.Colour)
			continue
		}
		c.line(r.X.at(row.Low), y, r.X.at(row.High), y, row.Colour, "stroke-width", 1.5)
		c.shape("circle", row.Name, "cx", x, "cy", y, "r", 3.5, "fill", row.Colour)
	}
	return c.svg(r.Title, w, bottom+2*line+10)
}

// Cell is one of a [Grid]'s. Shade is from 0 to 1.
type Cell struct {
	Row, Column int
	Shade       float64
	Text, Tip   string
}

// Grid is a square matrix, whose rows and columns have the same names. It may leave out empty cells.
type Grid struct {
	Title, Down, Across string
	Names               []string
	Cells               []Cell
}

// SVG draws the grid. Names and cells' texts are left to the tooltips where they would not fit.
func (g Grid) SVG() string {
	const longest = 20
	n, names := float64(len(g.Names)), 0.0
	size := min(44, 330/n)
	for i := 0; i < len(g.Names) && size >= 11; i++ {
		names = max(names, textWidth(Cut(g.Names[i], longest)))
	}
	var c canvas
	left, top, below := names+30, 4.0, float64(line)
	c.shape("rect", "", "x", left, "y", top, "width", n*size, "height", n*size, "fill", "none", "stroke", grid)
	for _, cell := range g.Cells {
		x, y := left+size*float64(cell.Column), top+size*float64(cell.Row)
		c.shape("rect", cell.Tip, "x", x, "y", y, "width", size, "height", size, "fill", Colour(0), "fill-opacity", coordinate(8+92*cell.Shade)+"%")
		if textWidth(cell.Text) < size-2 && size >= 14 {
			c.text(x+size/2, y+size/2+4, "middle", map[bool]string{true: "#fff", false: ink}[cell.Shade > 0.6], cell.Text, "pointer-events", "none")
		}
	}
	for i := 0; i < len(g.Names) && names > 0; i++ {
		name, middle := Cut(g.Names[i], longest), size*(float64(i)+0.5)
		if c.text(left-5, top+middle+4, "end", ink, name); names < size {
			c.text(left+middle, top+n*size+line, "middle", ink, name)
			continue
		}
		c.text(0, 0, "end", ink, name, "transform", "translate("+coordinate(left+middle+3)+" "+coordinate(top+n*size+10)+")rotate(-45)")
		below = 0.72*names + 10
	}
	c.text(-(top + n*size/2), 12, "middle", faint, g.Down, "transform", "rotate(-90)")
	c.text(left+n*size/2, top+n*size+below+line, "middle", faint, g.Across)
	return c.svg(g.Title, left+n*size+8, top+n*size+below+line+6)
}
