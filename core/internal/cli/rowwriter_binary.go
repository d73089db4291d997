package cli

// This file gives cells the types that a workbook and a Parquet file have.

import (
	"errors"
	"strconv"
	"strings"

	"github.com/langkern/langkern/core/internal/sheet"
	"github.com/langkern/langkern/internal/dataset"
)

func (w *rowWriter) writeBinaryRow(values []any) error {
	for i, value := range values {
		switch value := value.(type) {
		case dataset.Cell:
			values[i] = typedValue(value)
		case *float64:
			values[i] = nil
			if value != nil {
				values[i] = *value
			}
		}
	}
	return limitAsInputError(w.binary.Add(values))
}

// typedValue returns a number or a bool only if the cell's own file said that it is one. So "007" in a CSV stays text.
func typedValue(cell dataset.Cell) any {
	literal := string(cell.JSON)
	switch {
	case cell.Text == "":
		return nil
	case literal == "true" || literal == "false":
		return literal == "true"
	}
	if integer, err := strconv.ParseInt(literal, 10, 64); err == nil {
		return integer
	}
	// A whole number that is too long for an int64 would lose digits as a float64.
	if number, err := strconv.ParseFloat(literal, 64); err == nil && strings.ContainsAny(literal, ".eE") {
		return number
	}
	return cell.Text
}

func limitAsInputError(err error) error {
	if errors.As(err, new(*sheet.LimitError)) {
		return inputError{err}
	}
	return err
}
