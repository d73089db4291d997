package e2e

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"github.com/langkern/langkern/internal/check"
)

// awkward are pieces of cells that readers tend to get wrong.
var awkward = []string{
	"text", "label", " ", "  ", ",", ";", "|", "\t", "\n", "\n\n", `"`, `""`, "'", `\`, "#", "=1+1", "-", "007", "1.10", "1e5",
	"NaN", "null", "2026-03-04", "12345678901234567890", "é", "Пётр", "漢字", "👩‍🎨", "\u00a0", "<b>&", "{", "[1]", "word",
}

type awkwardRow struct {
	First string `json:"first" parquet:"first"`
	Text  string `json:"text" parquet:"text"`
	Last  string `json:"last" parquet:"last"`
}

func awkwardRows(rng *rand.Rand) []awkwardRow {
	cell := func() string {
		var pieces strings.Builder
		for range rng.IntN(4) {
			pieces.WriteString(awkward[rng.IntN(len(awkward))])
		}
		return pieces.String()
	}
	rows := make([]awkwardRow, 150)
	for i := range rows {
		rows[i] = awkwardRow{First: cell(), Text: cell() + "x" + cell(), Last: cell()}
	}
	return rows
}

// savedAs returns the rows as a file of each format, by its name.
func savedAs(t *testing.T, rows []awkwardRow) map[string]string {
	records := [][]string{{"first", "text", "last"}}
	var lines, table bytes.Buffer
	for _, r := range rows {
		records = append(records, []string{r.First, r.Text, r.Last})
		check.OK(t, json.NewEncoder(&lines).Encode(r))
	}
	check.OK(t, parquet.Write(&table, rows))
	book := excelize.NewFile()
	for i := range records {
		check.OK(t, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &records[i]))
	}
	files := map[string]string{
		"a.jsonl": lines.String(), "a.json": string(check.Must(json.MarshalIndent(rows, "", " "))(t)),
		"a.parquet": table.String(), "a.xlsx": check.Must(book.WriteToBuffer())(t).String(),
	}
	for name, separator := range map[string]rune{"a.csv": ',', "a.tsv": '\t', "semicolons.csv": ';', "bars.txt": '|'} {
		var file bytes.Buffer
		w := csv.NewWriter(&file)
		w.Comma = separator
		w.UseCRLF = separator == ';'
		check.OK(t, w.WriteAll(records))
		files[name] = file.String()
	}
	return files
}

func TestPredictGivesBackEveryCellOfARandomTableInEveryFormat(t *testing.T) {
	t.Parallel()
	model := run(t, offline, "chain.accept=none", "features.0.embedder.dimensions=16").dir
	for seed := range uint64(3) {
		want := awkwardRows(rand.New(rand.NewPCG(seed, 17)))
		for name, content := range savedAs(t, want) {
			file := check.File(t, t.TempDir(), name, content)
			output := check.Must(langkern(t, "predict", model, file, "--format", "csv", "--verbatim").Output())(t)
			records := check.Must(csv.NewReader(bytes.NewReader(output)).ReadAll())(t)[1:]
			if len(records) != len(want) {
				t.Fatalf("%s, seed %d: got %d rows, want %d", name, seed, len(records), len(want))
			}
			for i, record := range records {
				if got := (awkwardRow{record[0], record[1], record[2]}); !reflect.DeepEqual(got, want[i]) {
					t.Fatalf("%s, seed %d, row %d: got %q, want %q", name, seed, i+1, got, want[i])
				}
			}
		}
	}
}
