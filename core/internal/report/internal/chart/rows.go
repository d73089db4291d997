package chart

// Rows is a figure of named values, listed down the page against one horizontal axis. If the axis includes zero they
// are bars, and otherwise dots with error bars.
type Rows struct {
	Title string
	X     Axis
	Rows  []Row
	// ReferenceName names the rows' Reference values in the legend.
	ReferenceName string
	// Rules mark values that apply to all the rows. They are always dashed.
	Rules []Rule
}

// Row is one value of a [Rows].
type Row struct {
	Name   string
	Colour string
	Value  float64
	// Low and High are the ends of a dot's error bar.
	Low, High float64
	// Text is written at the right edge.
	Text string
	// Reference, if set, is a value to compare with. It is marked in grey.
	Reference *float64
}

const (
	rowHeight        = 20
	maxRowNameLength = 48
)

// SVG draws the rows.
func (r Rows) SVG() string {
	var namesWidth, textsWidth float64
	for _, row := range r.Rows {
		namesWidth = max(namesWidth, textWidth(Truncate(row.Name, maxRowNameLength)))
		textsWidth = max(textsWidth, textWidth(row.Text))
	}
	const minAxisWidth = 300
	left := namesWidth + 12
	width := max(figureWidth, left+minAxisWidth+textsWidth)

	var c canvas
	top := 6.0
	if r.ReferenceName != "" {
		top += c.legend([]legendEntry{{name: r.ReferenceName, colour: Grey}}, left, width)
	}
	top += lineHeight * float64(len(r.Rules))
	bottom := top + rowHeight*float64(len(r.Rows))

	r.includeData()
	r.X.layOut(left, width-textsWidth-12)
	c.xAxis(&r.X, top, bottom)
	for i, rule := range r.Rules {
		r.drawRule(&c, rule, top-lineHeight*float64(i), bottom)
	}
	for i, row := range r.Rows {
		y := top + rowHeight*(float64(i)+0.5)
		c.text(left-8, y+4, "end", textColour, Truncate(row.Name, maxRowNameLength))
		c.text(width-4, y+4, "end", textColour, row.Text)
		r.drawValue(&c, row, y)
	}
	return c.svg(r.Title, width, bottom+2*lineHeight+10)
}

func (r *Rows) hasBars() bool { return r.X.IncludeZero }

func (r *Rows) includeData() {
	for _, row := range r.Rows {
		r.X.include(row.Value)
		if !r.hasBars() {
			r.X.include(row.Low, row.High)
		}
		if row.Reference != nil {
			r.X.include(*row.Reference)
		}
	}
	for _, rule := range r.Rules {
		r.X.include(rule.X)
	}
}

// drawRule writes the rule's name just above y, on whichever side has more room.
func (r *Rows) drawRule(c *canvas, rule Rule, y, bottom float64) {
	x := r.X.pixel(rule.X)
	c.line(x, y-lineHeight+3, x, bottom, Grey, "stroke-dasharray", dashArray(true))
	if x < r.X.middlePixel() {
		c.text(x+4, y-3, "start", mutedColour, rule.Name)
	} else {
		c.text(x-4, y-3, "end", mutedColour, rule.Name)
	}
}

func (r *Rows) drawValue(c *canvas, row Row, y float64) {
	if row.Reference != nil {
		x := r.X.pixel(*row.Reference)
		c.shape("rect", r.ReferenceName, "x", x-1, "y", y-6, "width", 2, "height", 12, "fill", Grey)
	}
	x := r.X.pixel(row.Value)
	if r.hasBars() {
		left := r.X.lowPixel
		c.shape("rect", row.Name, "x", left, "y", y-7, "width", x-left, "height", 14, "fill", row.Colour)
		return
	}
	c.line(r.X.pixel(row.Low), y, r.X.pixel(row.High), y, row.Colour, "stroke-width", 1.5)
	c.shape("circle", row.Name, "cx", x, "cy", y, "r", 3.5, "fill", row.Colour)
}
