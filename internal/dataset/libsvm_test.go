package dataset

import (
	"io"
	"strings"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

func mustReadVectors(t *testing.T, text string) *Vectors {
	t.Helper()
	return check.Must(ReadVectors(strings.NewReader(text), 0))(t)
}

func TestVectorsAreReadDense(t *testing.T) {
	got := mustReadVectors(t, "\uFEFF+1 1:0.5 3:-2 # a remark\r\n\n-1.5 qid:4 0:1\n2\n")
	check.DeepEqual(t, "the targets", got.Targets, []float64{1, -1.5, 2})
	check.DeepEqual(t, "the rows", got.Rows, [][]float32{{0, 0.5, 0, -2}, {1, 0, 0, 0}, {0, 0, 0, 0}})
}

func TestVectorsMayBeCompressed(t *testing.T) {
	got := mustReadVectors(t, gzipText("1 1:1\n-1 2:1\n"))
	check.DeepEqual(t, "the number of rows", len(got.Rows), 2)
}

func TestTestVectorsGetTheTrainingColumns(t *testing.T) {
	train := mustReadVectors(t, "1 1:1")
	test := mustReadVectors(t, "1 3:2")
	truncated := Align(train, test)
	check.DeepEqual(t, "the rows that lost a value", truncated, 1)
	check.DeepEqual(t, "the training row", train.Rows[0], []float32{1})
	check.DeepEqual(t, "the test row", test.Rows[0], []float32{0})
}

func TestErrorsInVectorsNameTheLine(t *testing.T) {
	for line, want := range map[string]string{
		"yes 1:1":         "not a number",
		"1 1:nan":         "finite value",
		"1 1:1e99":        "finite value",
		"1 0.5":           "INDEX:VALUE",
		"1 2:1 2:1":       "must rise",
		"1 99999999999:1": "the limit",
	} {
		_, err := ReadVectors(strings.NewReader("1 1:1\n"+line), 0)
		check.Fails(t, err, "line 2", want)
	}
}

func TestVectorsPastALimitAreRefusedBeforeAnyIsParsed(t *testing.T) {
	_, err := ReadVectors(strings.NewReader("bad\n"+strings.Repeat("1\n", maxVectorRows)), 0)
	check.Fails(t, err, "line 5000001", "limit of 5000000 rows")
	_, err = ReadVectors(strings.NewReader("bad\n1 1:1 300000000:1 # a comment\n"), 0)
	check.Fails(t, err, "line 2", "rows × features")
}

func TestVectorsFromAPipeAreHeldToTheLimit(t *testing.T) {
	pipe := struct{ io.Reader }{strings.NewReader("1 1:1\n1 1:1\n")}
	_, err := ReadVectors(pipe, maxVectorValues)
	check.Fails(t, err, "line 2", "rows × features")
}

func FuzzVectors(f *testing.F) {
	f.Add("+1 1:0.5 3:-2 # a remark\n-1 qid:4 0:1\n")
	f.Fuzz(func(t *testing.T, text string) {
		if v, err := ReadVectors(strings.NewReader(text), 0); err == nil && len(v.Rows) != len(v.Targets) {
			t.Errorf("%d rows have %d targets", len(v.Rows), len(v.Targets))
		}
	})
}
