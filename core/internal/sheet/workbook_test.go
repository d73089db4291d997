package sheet

import (
	"bytes"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/langkern/langkern/internal/check"
)

func TestAWorkbookKeepsTextsAndLongNumbersAsTheyAre(t *testing.T) {
	want := []string{"=1+1", "007", " a\nb ", "_x0041_", "tab\t", "1234567890123456789", "12"}
	writer := check.Must(NewWorkbook([]string{"a"}))(t)
	defer writer.Close()
	check.OK(t, writer.Add([]any{want[0], want[1], want[2], want[3], want[4], int64(1234567890123456789), int64(12)}))
	var content bytes.Buffer
	check.OK(t, writer.Finish(&content))

	file := check.Must(excelize.OpenReader(&content))(t)
	check.DeepEqual(t, "the row", check.Must(file.GetRows("Sheet1"))(t)[1], want)
	check.Equal(t, "the formula", check.Must(file.GetCellFormula("Sheet1", "A2"))(t), "")
}

func TestAWorkbookRefusesATextThatItWouldCut(t *testing.T) {
	writer := check.Must(NewWorkbook([]string{"a"}))(t)
	defer writer.Close()
	check.OK(t, writer.Add([]any{strings.Repeat("é", excelize.TotalCellChars)}))
	check.Fails(t, writer.Add([]any{strings.Repeat("😀", 20_000)}), "32767 characters in a cell", ".parquet")
}
