package cli

// This file takes predict's rows from the input, through the classifier, to the output.

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/dataset"
)

// maxExplainInCSV is the most support sentences that a CSV row lists, which keeps it within a spreadsheet's width.
const maxExplainInCSV = 4000

// predictStream classifies the rows of one input, a batch at a time, and counts what it meets for the summary.
type predictStream struct {
	source io.Reader
	table  *dataset.Table
	out    rowOutput
	layout predictionLayout
	// writer is nil until the first row has been read, since the input's format may decide the output's.
	writer *rowWriter

	rows       int
	noText     rowCount
	unreadable rowCount
	truncated  rowCount
	doubtful   int
}

// rowCount counts the rows of one sort, and remembers where the first one is.
type rowCount struct {
	count      int
	firstPlace string
}

func (c *rowCount) add(place string) {
	if c.count == 0 {
		c.firstPlace = place
	}
	c.count++
}

// inputRow is a row on its way from the goroutine that reads to the one that classifies.
type inputRow struct {
	dataset.Row
	item contract.Item
	// fromJSON travels with the row, because only the reading goroutine may look at the table's format.
	fromJSON bool
}

// classifyAll writes every row of the input to w, with its prediction.
func (s *predictStream) classifyAll(ctx context.Context, classifier *classify.Classifier, w io.Writer) error {
	defer func() {
		if s.writer != nil {
			s.writer.close()
		}
	}()
	err := inBatches(ctx, s.readRows, func(batch []inputRow) error {
		if s.writer == nil {
			if err := s.startWriter(w, batch[0]); err != nil {
				return err
			}
		}
		return s.classifyBatch(ctx, classifier, batch)
	})
	if err != nil {
		return err
	}
	if s.writer == nil {
		return s.writeHeaderAlone(w)
	}
	return s.writer.finish()
}

func (s *predictStream) readRows(send func(inputRow) bool) error {
	for row, err := range s.table.Rows(s.source) {
		if err != nil {
			return explainTableError(err, "--text")
		}
		item, _ := s.table.Item(row) // A row with no text keeps its place, and gets no label.
		fromJSON := s.table.Format == dataset.JSON || s.table.Format == dataset.JSONLines
		if !send(inputRow{Row: row, item: item, fromJSON: fromJSON}) {
			break
		}
	}
	return nil
}

func (s *predictStream) startWriter(w io.Writer, first inputRow) error {
	defaultFormat := formatCSV
	if first.fromJSON {
		defaultFormat = formatJSONL
	}
	s.writer = s.out.newWriter(w, defaultFormat)
	if hasColumns(s.writer.format) && s.layout.explainedSentences() > maxExplainInCSV {
		return badInput("%s has room to explain by %d sentences; use --format jsonl", s.writer.format, maxExplainInCSV)
	}
	return nil
}

func (s *predictStream) classifyBatch(ctx context.Context, classifier *classify.Classifier, batch []inputRow) error {
	var inputs []classify.Input
	for _, row := range batch {
		if row.item.Text != "" {
			inputs = append(inputs, classify.Input{
				Text: row.item.Text, Text2: row.item.Text2, Explain: s.layout.explain, Words: s.layout.words,
			})
		}
	}
	predictions, err := classifier.Predict(ctx, inputs)
	if err != nil {
		return fmt.Errorf("%s: %s to %s: %w", s.table.Name, batch[0].Place, batch[len(batch)-1].Place, err)
	}

	for _, row := range batch {
		var prediction *classify.Prediction
		if row.item.Text != "" {
			prediction = &predictions[0]
			predictions = predictions[1:]
		}
		s.count(row.Place, prediction)
		if err := s.writeRow(row.Row, prediction); err != nil {
			return err
		}
	}
	return s.writer.flush()
}

// writeRow writes a row with its prediction, which is nil if the row has no text.
func (s *predictStream) writeRow(row dataset.Row, prediction *classify.Prediction) error {
	if s.writer.format == formatTable {
		_, err := s.writer.WriteString(s.layout.text(row, prediction))
		return err
	}
	fields := s.layout.fields(s.writer.format, row, prediction)
	if err := s.writer.writeRow(fields); err != nil {
		return fmt.Errorf("%s: %s: %w", s.table.Name, row.Place, err)
	}
	return nil
}

// writeHeaderAlone gives an input that has a header but no rows the same columns as any other.
func (s *predictStream) writeHeaderAlone(w io.Writer) error {
	s.writer = s.out.newWriter(w, formatCSV)
	if len(s.table.Header) == 0 && !isBinary(s.writer.format) {
		return nil
	}
	emptyRow := dataset.Row{Names: s.table.Header, Cells: make([]dataset.Cell, len(s.table.Header))}
	if err := s.writer.writeHeader(s.layout.fields(s.writer.format, emptyRow, nil)); err != nil {
		return err
	}
	return s.writer.finish()
}

func (s *predictStream) count(place string, prediction *classify.Prediction) {
	s.rows++
	if s.layout.isDoubtful(prediction) {
		s.doubtful++
	}
	switch {
	case prediction == nil:
		s.noText.add(place)
	case prediction.Unreadable:
		s.unreadable.add(place)
	case prediction.Truncated:
		s.truncated.add(place)
	}
}

// summary returns the lines that predict prints at the end.
func (s *predictStream) summary() string {
	var lines []string
	addLine := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }

	addLine("Rows classified: %d.", s.rows-s.noText.count-s.unreadable.count)
	if s.layout.minConfidence > 0 {
		addLine("Rows among them that have no label, since their confidence is below %g: %d.",
			s.layout.minConfidence, s.doubtful)
	}
	if calibration := s.layout.info.Calibration; calibration != nil {
		lines = append(lines, calibration.String())
	}
	if s.unreadable.count > 0 {
		addLine("Rows that the embedder could mostly not read: %d, the first at %s. They have no label; %s.",
			s.unreadable.count, s.unreadable.firstPlace, machine.UnreadableAdvice)
	}
	if s.noText.count > 0 {
		addLine("Rows with no text, and so no label: %d, the first at %s.", s.noText.count, s.noText.firstPlace)
	}
	if s.truncated.count > 0 {
		addLine("Texts longer than the embedder reads, and cut: %d, the first at %s.",
			s.truncated.count, s.truncated.firstPlace)
	}
	if s.table.Blank > 0 {
		addLine("Blank rows left out: %d.", s.table.Blank)
	}
	if s.writer != nil && s.writer.escaped > 0 {
		lines = append(lines, describeEscaped(s.writer.escaped))
	}
	for _, note := range slices.Concat(s.layout.renameNotes, s.table.Notes()) {
		addLine("Note: %s.", note)
	}
	return strings.Join(lines, "\n")
}
