package e2e

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"github.com/langkern/langkern/internal/check"
)

func TestPredictGivesBackEveryCellOfARandomTableInEveryFormat(t *testing.T) {
	t.Parallel()
	model := runSpec(t, offlineSpec, "chain.accept=none", "features.0.embedder.dimensions=16").dir
	for seed := range uint64(3) {
		want := awkwardRows(rand.New(rand.NewPCG(seed, 17)))
		for name, content := range inEveryFormat(t, want) {
			t.Run(fmt.Sprintf("%s with seed %d", name, seed), func(t *testing.T) {
				file := check.File(t, t.TempDir(), name, content)
				output := check.Must(langkern(t, "predict", model, file, "--format", "csv", "--verbatim").Output())(t)
				records := check.Must(csv.NewReader(bytes.NewReader(output)).ReadAll())(t)

				var got []awkwardRow
				for _, record := range records[1:] {
					got = append(got, awkwardRow{First: record[0], Text: record[1], Last: record[2]})
				}
				wantSameRows(t, "the input's columns", got, want)
			})
		}
	}
}

// awkwardPieces are parts of cells that readers of tables tend to get wrong.
var awkwardPieces = []string{
	"text", "label", " ", "  ", ",", ";", "|", "\t", "\n", "\n\n", `"`, `""`, "'", `\`, "#", "=1+1", "-",
	"007", "1.10", "1e5", "NaN", "null", "2026-03-04", "12345678901234567890",
	"é", "Пётр", "漢字", "👩‍🎨", "\u00a0", "<b>&", "{", "[1]", "word",
}

type awkwardRow struct {
	First string `json:"first" parquet:"first"`
	Text  string `json:"text" parquet:"text"`
	Last  string `json:"last" parquet:"last"`
}

// awkwardRows returns 150 rows whose cells are random runs of awkwardPieces. No text is blank.
func awkwardRows(rng *rand.Rand) []awkwardRow {
	cell := func() string {
		var pieces strings.Builder
		for range rng.IntN(4) {
			pieces.WriteString(awkwardPieces[rng.IntN(len(awkwardPieces))])
		}
		return pieces.String()
	}
	rows := make([]awkwardRow, 150)
	for i := range rows {
		rows[i] = awkwardRow{First: cell(), Text: cell() + "x" + cell(), Last: cell()}
	}
	return rows
}

// inEveryFormat returns the content of a file of each format that holds the rows, by the file's name.
func inEveryFormat(t *testing.T, rows []awkwardRow) map[string]string {
	t.Helper()
	records := [][]string{{"first", "text", "last"}}
	var jsonLines strings.Builder
	for _, row := range rows {
		records = append(records, []string{row.First, row.Text, row.Last})
		jsonLines.WriteString(toJSON(t, row) + "\n")
	}

	var parquetFile bytes.Buffer
	check.OK(t, parquet.Write(&parquetFile, rows))

	workbook := excelize.NewFile()
	for i := range records {
		check.OK(t, workbook.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &records[i]))
	}

	return map[string]string{
		"a.jsonl":        jsonLines.String(),
		"a.json":         string(check.Must(json.MarshalIndent(rows, "", " "))(t)),
		"a.parquet":      parquetFile.String(),
		"a.xlsx":         check.Must(workbook.WriteToBuffer())(t).String(),
		"a.csv":          delimited(t, records, ','),
		"a.tsv":          delimited(t, records, '\t'),
		"semicolons.csv": delimited(t, records, ';'),
		"bars.txt":       delimited(t, records, '|'),
	}
}

// delimited returns records as CSV. With semicolons its lines end in CRLF, as those from a spreadsheet do.
func delimited(t *testing.T, records [][]string, delimiter rune) string {
	t.Helper()
	var file strings.Builder
	writer := csv.NewWriter(&file)
	writer.Comma = delimiter
	writer.UseCRLF = delimiter == ';'
	check.OK(t, writer.WriteAll(records))
	return file.String()
}
