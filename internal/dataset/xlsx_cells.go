package dataset

// This file gives a workbook's cells as they are stored, and not as they are displayed. Dates and times,
// which are stored as numbers of days, come out in ISO 8601.

import (
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

// workbook is an open file whose number formats have been replaced by markers.
type workbook struct {
	*excelize.File
	// dayZero is the date that the number 0 stands for.
	dayZero time.Time
}

// Only a cell's style tells a date from a number, and the library does not give the style while it streams rows.
// So each style is made to display one of these markers, and each row is read twice: as stored, and as displayed.
const (
	markerNumber   = "number"
	markerDate     = "date"
	markerTime     = "time"
	markerDuration = "duration"
)

const millisecondsPerDay = 86400e3

func openWorkbook(r io.Reader) (*workbook, error) {
	book := &workbook{dayZero: time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)}
	err := recoverPanic(func() error { return book.open(r) })
	if err != nil {
		if book.File != nil {
			_ = book.Close()
		}
		return nil, err
	}
	return book, nil
}

func (b *workbook) open(r io.Reader) (err error) {
	limited := &limitedReader{Reader: r, left: maxFileBytes, err: errLargeFile}
	b.File, err = excelize.OpenReader(limited, excelize.Options{UnzipSizeLimit: maxFileBytes})
	if err != nil {
		return fmt.Errorf("this is not an xlsx workbook of up to %d MB, or it is damaged: %w", maxFileBytes>>20, err)
	}
	if props, err := b.GetWorkbookProps(); err == nil && props.Date1904 != nil && *props.Date1904 {
		b.dayZero = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	return b.replaceNumberFormats()
}

// replaceNumberFormats makes each style display its marker. Only the copy in memory changes.
func (b *workbook) replaceNumberFormats() error {
	if b.Styles == nil || b.Styles.CellXfs == nil {
		return nil
	}
	codes := map[int]string{}
	if b.Styles.NumFmts != nil {
		for _, format := range b.Styles.NumFmts.NumFmt {
			codes[format.NumFmtID] = format.FormatCode
		}
	}

	originalStyles := len(b.Styles.CellXfs.Xf)
	formatIDs := map[string]*int{}
	for _, marker := range []string{markerNumber, markerDate, markerTime, markerDuration} {
		// A format has a part for positive numbers, one for negative ones, and one for zero.
		code := fmt.Sprintf(`"%[1]s";"%[1]s";"%[1]s"`, marker)
		style, err := b.NewStyle(&excelize.Style{CustomNumFmt: &code})
		if err != nil {
			return err
		}
		formatIDs[marker] = b.Styles.CellXfs.Xf[style].NumFmtID
	}

	for i := range originalStyles {
		style := &b.Styles.CellXfs.Xf[i]
		if id := style.NumFmtID; id != nil {
			style.NumFmtID = formatIDs[markerFor(*id, codes[*id])]
		}
	}
	return nil
}

var (
	// formatText matches the parts of a number format that are shown as they are, and its colours and locales.
	formatText = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|General`)
	// formatDigits matches a place for a digit, other than in a fraction of a second.
	formatDigits   = regexp.MustCompile(`[#?]|(^|[^.0])0`)
	formatDuration = regexp.MustCompile(`(?i)\[(h+|m+|s+)\]`)
)

// markerFor classifies a number format. One of Excel's own has only an ID, and any other has a code such as dd/mm/yyyy.
func markerFor(id int, code string) string {
	if code == "" {
		return markerForBuiltin(id)
	}
	letters := strings.ToLower(formatText.ReplaceAllString(code, ""))
	switch {
	case formatDuration.MatchString(code):
		return markerDuration
	case formatDigits.MatchString(letters): // Any letters beside the digits are a unit, such as USD.
		return markerNumber
	case strings.ContainsAny(letters, "yd") || strings.Contains(letters, "mmm"):
		return markerDate
	case strings.ContainsAny(letters, "hs"):
		return markerTime
	}
	return markerNumber
}

func markerForBuiltin(id int) string {
	switch {
	case id == 46:
		return markerDuration
	case (id >= 18 && id <= 21) || id == 32 || id == 33 || id == 45 || id == 47:
		return markerTime
	case (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58) || (id >= 71 && id <= 81):
		return markerDate
	}
	return markerNumber
}

// cellText returns a cell's text, given what is stored in it and what it displays.
func (b *workbook) cellText(stored, shown string) string {
	number, err := strconv.ParseFloat(stored, 64)
	if err != nil || shown == stored {
		return strings.ReplaceAll(stored, "\r\n", "\n")
	}

	const lastDay = 2958465 // Excel's dates end with the year 9999.
	isDay := number >= 0 && number <= lastDay
	isDuration := shown == markerDuration && math.Abs(number) < 1e5 // Much more would overflow a time.Duration.
	isTimeOfDay := shown == markerTime && isDay && number < 1
	switch {
	case shown == "TRUE" || shown == "FALSE":
		return shown
	case isDuration || isTimeOfDay:
		milliseconds := math.Round(number * millisecondsPerDay)
		return formatClock(time.Duration(milliseconds) * time.Millisecond)
	case isDay && (shown == markerDate || shown == markerTime):
		return b.formatDate(number)
	case !strings.ContainsAny(stored, ".eE"):
		return stored // A long ID would lose digits as a float64.
	}
	return strconv.FormatFloat(number, 'f', -1, 64)
}

func (b *workbook) formatDate(days float64) string {
	if days < 60 && b.dayZero.Year() == 1899 {
		days++ // Excel counts a 29 February 1900, which never was.
	}
	milliseconds := int64(math.Round(days * millisecondsPerDay))
	at := time.UnixMilli(b.dayZero.UnixMilli() + milliseconds).UTC()
	if milliseconds%millisecondsPerDay == 0 {
		return at.Format(time.DateOnly)
	}
	return at.Format("2006-01-02T15:04:05.999")
}

// formatClock writes a time of day, or a duration, as hours, minutes and seconds.
func formatClock(d time.Duration) string {
	if d < 0 {
		return "-" + formatClock(-max(d, -math.MaxInt64)) // The most negative duration has no opposite.
	}
	minutesAndSeconds := time.Time{}.Add(d % time.Hour).Format("04:05.999999999")
	return fmt.Sprintf("%02d:%s", d/time.Hour, minutesAndSeconds)
}

// cellMode says how [workbook.eachRow] gives cells.
type cellMode int

const (
	// rawValues leaves dates as numbers. It takes half the time, and is enough for counting cells.
	rawValues cellMode = iota
	// readableValues gives each cell as [workbook.cellText] does.
	readableValues
)

// eachRow calls use with each of a sheet's rows, from row 1, until that returns an error.
func (b *workbook) eachRow(sheet string, mode cellMode, use func(number int, cells []string) error) error {
	stored, err := b.openRows(sheet)
	if err != nil {
		return err
	}
	defer func() { _ = stored.Close() }()
	shown, err := b.openRows(sheet)
	if err != nil {
		return err
	}
	defer func() { _ = shown.Close() }()

	for number := 1; number <= excelize.TotalRows+1; number++ {
		cells, more, err := nextRow(stored, excelize.Options{RawCellValue: true})
		if err == nil && more && mode == readableValues {
			err = b.makeReadable(cells, shown)
		}
		if err != nil {
			return fmt.Errorf("sheet %s, row %d: %w", sheet, number, err)
		}
		if !more {
			return nil
		}
		if err := use(number, cells); err != nil {
			return err
		}
	}
	return fmt.Errorf("sheet %s has more than a workbook's limit of %d rows", sheet, excelize.TotalRows)
}

// makeReadable rewrites a row's stored values in place, by what the next row of shown displays.
func (b *workbook) makeReadable(cells []string, shown *excelize.Rows) error {
	markers, _, err := nextRow(shown, excelize.Options{})
	if err != nil {
		return err
	}
	for i := range min(len(cells), len(markers)) {
		cells[i] = b.cellText(cells[i], markers[i])
	}
	return nil
}

func (b *workbook) openRows(sheet string) (rows *excelize.Rows, err error) {
	err = recoverPanic(func() (err error) {
		rows, err = b.Rows(sheet)
		return err
	})
	return rows, err
}

func nextRow(rows *excelize.Rows, options excelize.Options) (cells []string, more bool, err error) {
	err = recoverPanic(func() (err error) {
		more = rows.Next()
		if more {
			cells, err = rows.Columns(options)
		}
		return errors.Join(err, rows.Error())
	})
	return cells, more, err
}
