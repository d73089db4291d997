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

// workbook is an open file whose number formats have been replaced by marks.
type workbook struct {
	*excelize.File
	// dayZero is the date that the number 0 stands for.
	dayZero time.Time
}

// The library does not give a cell's style while it streams rows. So each style is made to display one
// of these marks, and a row is read twice: for its values, and for their marks.
const (
	markNumber   = "number"
	markDate     = "date"
	markTime     = "time"
	markDuration = "duration"
)

var (
	// formatText matches the parts of a number format that are shown as they are, and its colours and locales.
	formatText = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|General`)
	// formatDigits matches a place for a digit, other than in a fraction of a second.
	formatDigits   = regexp.MustCompile(`[#?]|(^|[^.0])0`)
	formatDuration = regexp.MustCompile(`(?i)\[(h+|m+|s+)\]`)
)

// markOf classifies a number format, which is one of Excel's own or else has a code.
func markOf(id int, code string) string {
	letters := strings.ToLower(formatText.ReplaceAllString(code, ""))
	switch {
	case formatDuration.MatchString(code) || (code == "" && id == 46):
		return markDuration
	case formatDigits.MatchString(letters): // any letters beside them are a unit, such as USD
		return markNumber
	case strings.ContainsAny(letters, "yd") || strings.Contains(letters, "mmm"):
		return markDate
	case strings.ContainsAny(letters, "hs"):
		return markTime
	case code != "":
		return markNumber
	case (id >= 18 && id <= 21) || id == 32 || id == 33 || id == 45 || id == 47:
		return markTime
	case (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58) || (id >= 71 && id <= 81):
		return markDate
	}
	return markNumber
}

func openWorkbook(r io.Reader) (*workbook, error) {
	book := &workbook{dayZero: time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)}
	err := guarded(func() (err error) {
		limited := &bounded{r, maxFileBytes, errLargeFile}
		book.File, err = excelize.OpenReader(limited, excelize.Options{UnzipSizeLimit: maxFileBytes})
		if err != nil {
			return fmt.Errorf("this is not an xlsx workbook of up to %d MB, or it is damaged: %w", maxFileBytes>>20,
				err)
		}
		if props, err := book.GetWorkbookProps(); err == nil && props.Date1904 != nil && *props.Date1904 {
			book.dayZero = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
		}
		return book.markStyles()
	})
	if err != nil && book.File != nil {
		_ = book.Close()
	}
	return book, err
}

func (b *workbook) markStyles() error {
	if b.Styles == nil || b.Styles.CellXfs == nil {
		return nil
	}
	codes := map[int]string{}
	if b.Styles.NumFmts != nil {
		for _, format := range b.Styles.NumFmts.NumFmt {
			codes[format.NumFmtID] = format.FormatCode
		}
	}
	own := len(b.Styles.CellXfs.Xf)
	ids := map[string]*int{}
	for _, mark := range []string{markNumber, markDate, markTime, markDuration} {
		// The format has a part for positive numbers, one for negative ones, and one for zero.
		style, err := b.NewStyle(&excelize.Style{CustomNumFmt: new(fmt.Sprintf(`"%[1]s";"%[1]s";"%[1]s"`, mark))})
		if err != nil {
			return err
		}
		ids[mark] = b.Styles.CellXfs.Xf[style].NumFmtID
	}
	for i := range own {
		if style := &b.Styles.CellXfs.Xf[i]; style.NumFmtID != nil {
			style.NumFmtID = ids[markOf(*style.NumFmtID, codes[*style.NumFmtID])]
		}
	}
	return nil
}

// value returns a cell's text, given what is stored in it and what it displays.
func (b *workbook) value(stored, shown string) string {
	number, err := strconv.ParseFloat(stored, 64)
	// Excel's dates end with the year 9999.
	const lastDay = 2958465
	isDay := number >= 0 && number <= lastDay
	switch {
	case err != nil || shown == stored:
		return strings.ReplaceAll(stored, "\r\n", "\n")
	case shown == "TRUE" || shown == "FALSE":
		return shown
	case (shown == markDuration && math.Abs(number) < 1e5) || (isDay && shown == markTime && number < 1):
		return clock(time.Duration(math.Round(number*86400e3)) * time.Millisecond)
	case isDay && (shown == markDate || shown == markTime):
		return b.date(number)
	case !strings.ContainsAny(stored, ".eE"):
		return stored // a long ID would lose digits as a float64
	}
	return strconv.FormatFloat(number, 'f', -1, 64)
}

func (b *workbook) date(days float64) string {
	if days < 60 && b.dayZero.Year() == 1899 {
		days++ // Excel counts a 29 February 1900
	}
	milliseconds := int64(math.Round(days * 86400e3))
	at := time.UnixMilli(b.dayZero.UnixMilli() + milliseconds).UTC()
	if milliseconds%86400e3 == 0 {
		return at.Format(time.DateOnly)
	}
	return at.Format("2006-01-02T15:04:05.999")
}

// clock writes a time of day, or a duration, as hours, minutes and seconds.
func clock(d time.Duration) string {
	if d < 0 {
		return "-" + clock(-max(d, -math.MaxInt64))
	}
	return fmt.Sprintf("%02d:%s", d/time.Hour, time.Time{}.Add(d%time.Hour).Format("04:05.999999999"))
}

// eachRow passes on a sheet's rows, from row 1. Without values it only tells how many cells each has.
func (b *workbook) eachRow(sheet string, values bool, use func(number int, cells []string) error) error {
	var stored, shown *excelize.Rows
	err := guarded(func() (err error) {
		if stored, err = b.Rows(sheet); err == nil {
			shown, err = b.Rows(sheet)
		}
		return err
	})
	if err != nil {
		return err
	}
	defer func() { _, _ = stored.Close(), shown.Close() }()
	for number := 1; number <= excelize.TotalRows+1; number++ {
		cells, more, err := nextRow(stored, true)
		if err == nil && more && values {
			var marks []string
			marks, _, err = nextRow(shown, false)
			for i := range min(len(cells), len(marks)) {
				cells[i] = b.value(cells[i], marks[i])
			}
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

func nextRow(rows *excelize.Rows, raw bool) (cells []string, more bool, _ error) {
	err := guarded(func() (err error) {
		more = rows.Next()
		if more {
			cells, err = rows.Columns(excelize.Options{RawCellValue: raw})
		}
		return errors.Join(err, rows.Error())
	})
	return cells, more, err
}
