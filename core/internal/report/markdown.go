package report

import (
	"fmt"
	"strings"
)

// maxMarkdownRows keeps summary.md far below the 1 MiB that GitHub allows for a job's summary.
const maxMarkdownRows = 100

// markdown returns summary.md.
func (v *view) markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "## %s\n\n%s\n", markdownText(v.Name), markdownText(v.headline()))
	for _, finding := range v.findings() {
		fmt.Fprintf(&out, "\n%s\n", markdownText(finding))
	}
	tables := []Table{v.thresholdsTable(), v.unfinishedTable(), v.effectsTable(), v.tasksTable(), v.briefScoresTable()}
	for _, whole := range tables {
		if len(whole.Rows) == 0 {
			continue
		}
		t, footnote := whole.truncated(maxMarkdownRows)
		fmt.Fprintf(&out, "\n### %s\n\n%s", t.Title, t.Markdown())
		if footnote != "" {
			out.WriteString("\n" + footnote)
		}
	}
	for _, note := range v.notes() {
		fmt.Fprintf(&out, "\nNote: %s.\n", markdownText(note))
	}
	return out.String()
}
