package dataset

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"github.com/langkern/langkern/internal/check"
)

func openFile(name string) (fs.File, error) { return os.Open(name) }

var fromDisk = Reader{Open: openFile, Getenv: os.Getenv}

// readLabelled reads a source whose labels are negative (0) and positive (1).
func readLabelled(t *testing.T, s Source) (*Data, error) {
	labels := check.Must(NewLabels([]string{"negative", "positive"}, []string{"0", "1"}))(t)
	return fromDisk.Read(t.Context(), s, labels)
}

// readCells returns the text of every cell of a table that has the column text.
func readCells(name string, r io.Reader) (out [][]string, _ error) {
	for row, err := range (&Table{Name: name, Columns: [][]string{{"text"}}}).Rows(r) {
		if err != nil {
			return out, err
		}
		var texts []string
		for _, c := range row.Cells {
			texts = append(texts, c.Text)
		}
		out = append(out, texts)
	}
	return out, nil
}

// readWanted returns the first wanted value of each row, and the table's notes. By default it wants the column text.
func readWanted(table *Table, r io.Reader) (texts []string, notes string, _ error) {
	if table.Columns == nil {
		table.Columns = [][]string{{"text"}}
	}
	for row, err := range table.Rows(r) {
		if err != nil {
			return nil, "", err
		}
		texts = append(texts, row.Wanted[0])
	}
	return texts, strings.Join(table.Notes(), "\n"), nil
}

func gzipText(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

type labelledRow struct {
	Text  string  `parquet:"text"`
	Label float64 `parquet:"label"`
}

func parquetFile[Row any](t testing.TB, rows []Row) string {
	var out bytes.Buffer
	check.OK(t, parquet.Write(&out, rows))
	return out.String()
}

func workbookFile(t testing.TB, sheets ...[][]any) string {
	book := excelize.NewFile()
	for i, rows := range sheets {
		name := fmt.Sprint("Sheet", i+1)
		check.Must(book.NewSheet(name))(t)
		for j, row := range rows {
			check.OK(t, book.SetSheetRow(name, fmt.Sprint("A", j+1), &row))
		}
	}
	return check.Must(book.WriteToBuffer())(t).String()
}
