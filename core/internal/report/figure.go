package report

import (
	"fmt"
	"html/template"
	"regexp"
)

// figure is a drawing with its title and caption.
type figure struct {
	// Name is that of its file, without the extension.
	Name    string
	Title   string
	Caption string
	SVG     template.HTML
}

// drawing is any of package chart's kinds of figure.
type drawing interface{ SVG() string }

// newFigure marks the SVG as safe HTML, since package chart has escaped all the text in it.
func newFigure(name, title, caption string, d drawing) figure {
	return figure{Name: name, Title: title, Caption: caption, SVG: template.HTML(d.SVG())}
}

var unsafeInFileName = regexp.MustCompile(`[^\pL\pN_-]+`)

// FileName turns a text into a file name of at most 60 characters, so "glue/sst2" becomes "glue-sst2".
func FileName(text string) string {
	return fmt.Sprintf("%.60s", unsafeInFileName.ReplaceAllString(text, "-"))
}
