package report

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/result"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

const (
	// The first plainRuns are in the page as they are. The rest are compressed, and unpacked when
	// opened, so that a browser need not parse them all.
	plainRuns = 24
	// pageRows bounds a table, and pageSentences a run's support sentences.
	pageRows, pageSentences = 2000, 2000
)

var pageTemplates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{"table": htmlTable}).Parse(pageSource))
})

// htmlTable is written by hand for speed: a report may have a million cells.
func htmlTable(whole Table, most int) template.HTML {
	var out strings.Builder
	t, _ := whole.first(most)
	t = t.trimmed()
	classes := make([]string, len(t.Header))
	out.WriteString(`<div class="scroll"><table><thead><tr>`)
	for i, name := range t.Header {
		if t.Numeric(i) {
			classes[i] = ` class="n"`
		}
		out.WriteString("<th" + classes[i] + ">" + template.HTMLEscapeString(Plain(name)) + "</th>")
	}
	out.WriteString("</tr></thead><tbody>")
	for _, row := range t.Rows {
		out.WriteString("<tr>")
		for i, c := range row {
			content := template.HTMLEscapeString(Plain(c.Text))
			if c.Strong {
				content = `<b class="` + content + `">` + content + "</b>"
			}
			if c.Run != "" {
				content = `<a href="#run-` + template.HTMLEscapeString(c.Run) + `">` + content + "</a>"
			}
			out.WriteString("<td" + classes[i] + ">" + content + "</td>")
		}
		out.WriteString("</tr>\n")
	}
	if out.WriteString("</tbody></table></div>"); len(whole.Rows) > most {
		fmt.Fprintf(&out, `<p class="said">These are the first %d of %d rows. The result folder's files have them all.</p>`, most, len(whole.Rows))
	}
	return template.HTML(out.String())
}

// page writes report.html, a few runs at a time.
func (s *study) page(out io.Writer, f result.Folder, figures []figure) error {
	hash := sha256.Sum256([]byte(pageScript))
	var spent result.Run
	for _, r := range s.Runs {
		spent.Usage, spent.Seconds = spent.Usage.Add(r.Usage), spent.Seconds+r.Seconds
	}
	err := pageTemplates().ExecuteTemplate(out, "top", map[string]any{
		"Name": Plain(s.Name), "Headline": s.headline(), "Cost": cost(spent), "Style": template.CSS(pageStyle), "Hash": base64.StdEncoding.EncodeToString(hash[:]),
		"Gates": s.gates(), "Unfinished": s.unfinished(), "Tasks": s.byTask(), "Ablation": s.ablation(false), "Comparisons": s.comparisons(),
		"Figures": figures, "Notes": s.notes(), "Rows": pageRows,
	})
	done := slices.DeleteFunc(slices.Clone(s.Runs), func(r result.Run) bool { return r.Status != result.Done })
	const batch = 16
	sections, errs := make([]bytes.Buffer, batch), make([]error, batch)
	packers := make([]*gzip.Writer, batch)
	for first := 0; first < len(done) && err == nil; first += batch {
		n := min(batch, len(done)-first)
		numeric.Parallel(n, func(i int) {
			if packers[i] == nil && first+i >= plainRuns {
				packers[i], _ = gzip.NewWriterLevel(nil, 4) // the level is valid
			}
			errs[i] = s.section(&sections[i], f, done[first+i], first+i == 0, packers[i])
		})
		for i := 0; i < n && err == nil; i++ {
			_, err = sections[i].WriteTo(out)
			err = errors.Join(err, errs[i])
		}
	}
	if err != nil {
		return err
	}
	return pageTemplates().ExecuteTemplate(out, "bottom", template.JS(pageScript))
}

func cost(r result.Run) string {
	u := r.Usage
	return fmt.Sprintf("%.1f s; %d calls made and %d answered from the cache; %d tokens; $%.4g", r.Seconds, u.Calls, u.CachedCalls, u.Tokens, u.Dollars)
}

// section writes one run, compressed if there is a packer. A run whose files cannot be read says so,
// and spoils no other.
func (s *study) section(out io.Writer, f result.Folder, r result.Run, open bool, packer *gzip.Writer) error {
	view := map[string]any{"Run": r, "Cost": cost(r), "Rows": pageSentences}
	if record, err := readRecord(f, r); err != nil {
		view["Fault"] = err.Error()
	} else {
		view["Figures"], view["Sentences"] = record.figures(), record.sentences()
	}
	var body bytes.Buffer
	entry := map[string]any{"ID": r.ID, "Title": Plain(result.Variant{Task: r.Task, Name: r.Params.Name(s.Keys)}.Title()), "Seed": r.Seed, "Score": percent(r.Score), "Open": open}
	if packer == nil {
		err := pageTemplates().ExecuteTemplate(&body, "run", view)
		entry["Body"] = template.HTML(body.String())
		return errors.Join(err, pageTemplates().ExecuteTemplate(out, "entry", entry))
	}
	packer.Reset(&body)
	err := errors.Join(pageTemplates().ExecuteTemplate(packer, "run", view), packer.Close())
	entry["Packed"] = template.HTMLAttr(`data-packed="` + base64.StdEncoding.EncodeToString(body.Bytes()) + `"`)
	return errors.Join(err, pageTemplates().ExecuteTemplate(out, "entry", entry))
}
