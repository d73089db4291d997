package dataset

// This file turns the values of a Parquet file into cells, by their logical types.

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// parquetColumn is a leaf of the schema. Each field of a struct is a column, with a dotted name.
type parquetColumn struct {
	name    string
	logical format.LogicalTypeValue
	// lists has, for each list that the leaf is within, the definition level at which that list has an item.
	lists []int
	// duration is the unit of a column that Arrow wrote as a duration, and otherwise 0.
	duration time.Duration
}

// listWrappers removes the levels that Parquet adds to the path of a list or a map.
var listWrappers = strings.NewReplacer(".list.element", "", ".list.item", "", ".key_value", "")

func parquetColumns(file *parquet.File) (columns []parquetColumn) {
	units := durationUnits(file)
	var visit func(node *parquet.Column, lists []int)
	visit = func(node *parquet.Column, lists []int) {
		if node.Repeated() {
			lists = append(slices.Clip(lists), node.MaxDefinitionLevel())
		}
		for _, child := range node.Columns() {
			visit(child, lists)
		}
		if node.Leaf() {
			c := parquetColumn{name: listWrappers.Replace(strings.Join(node.Path(), ".")), lists: lists}
			c.duration = units[c.name]
			if logical := node.Type().LogicalType(); logical != nil {
				c.logical = logical.Value
			}
			columns = append(columns, c)
		}
	}
	for _, node := range file.Root().Columns() {
		visit(node, nil)
	}
	return columns
}

// literalCell returns the cell of a number, a boolean or a list, whose text is also its JSON.
func literalCell(text string) Cell { return Cell{Text: text, JSON: json.RawMessage(text)} }

var nullCell = Cell{JSON: json.RawMessage("null")}

// listCell makes one cell of the values that a row has in the column. Parquet stores nested lists flat: a value's
// definition level says how many of the enclosing levels are present, and its repetition level says which list it
// continues. depth counts the lists that have been entered. A column that is in no list has one value.
func (c parquetColumn) listCell(values []parquet.Value, depth int) Cell {
	switch {
	case depth == len(c.lists):
		return c.cell(values[0])
	case values[0].DefinitionLevel() < c.lists[depth]-1:
		return nullCell
	case values[0].DefinitionLevel() < c.lists[depth]:
		return literalCell("[]")
	}

	var items []any
	for len(values) > 0 {
		// An item takes the values that continue a list within it.
		end := 1
		for end < len(values) && values[end].RepetitionLevel() > depth+1 {
			end++
		}
		item := c.listCell(values[:end], depth+1)
		if item.JSON != nil {
			items = append(items, item.JSON)
		} else {
			items = append(items, item.Text)
		}
		values = values[end:]
	}

	var list strings.Builder
	encoder := json.NewEncoder(&list)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(items) // Texts and valid JSON always encode.
	return literalCell(strings.TrimSpace(list.String()))
}

// cell goes by the column's logical type, if it has one that matters.
func (c parquetColumn) cell(v parquet.Value) Cell {
	if v.IsNull() {
		return nullCell
	}
	switch l := c.logical.(type) {
	case *format.DateType:
		return Cell{Text: time.Unix(int64(v.Int32())*86400, 0).UTC().Format(time.DateOnly)}
	case *format.TimeType:
		return Cell{Text: formatClock(time.Duration(integer(v)) * l.Unit.Value.Duration())}
	case *format.TimestampType:
		return Cell{Text: formatTimestamp(v.Int64(), l.Unit.Value.Duration(), l.IsAdjustedToUTC)}
	case *format.DecimalType:
		const maxDigits = 76
		return literalCell(formatDecimal(v, min(max(int(l.Scale), 0), maxDigits)))
	case *format.Float16Type:
		return floatCell(float16(binary.LittleEndian.Uint16(v.ByteArray())), 32)
	case *format.UUIDType:
		id := v.ByteArray()
		return Cell{Text: fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])}
	case *format.JsonType:
		if json.Valid(v.ByteArray()) && utf8.Valid(v.ByteArray()) {
			return jsonCell(bytes.TrimSpace(v.ByteArray()))
		}
	case *format.IntType:
		if !l.IsSigned && v.Kind() == parquet.Int32 {
			return literalCell(fmt.Sprint(v.Uint32()))
		}
		if !l.IsSigned {
			return literalCell(fmt.Sprint(v.Uint64()))
		}
	}
	return c.physicalCell(v)
}

// physicalCell goes by the physical type. Bytes that are not text come out in base 64.
func (c parquetColumn) physicalCell(v parquet.Value) Cell {
	if v.Kind() == parquet.Int64 && c.duration != 0 {
		return Cell{Text: formatSeconds(v.Int64(), c.duration)}
	}
	switch v.Kind() {
	case parquet.Boolean, parquet.Int32, parquet.Int64:
		return literalCell(v.String())
	case parquet.Float:
		return floatCell(float64(v.Float()), 32)
	case parquet.Double:
		return floatCell(v.Double(), 64)
	case parquet.Int96:
		// This old form of timestamp has the nanoseconds into the day, and then the Julian day.
		const julianDayOf1970 = 2440588
		words := v.Int96()
		days := int64(words[2]) - julianDayOf1970
		nanoseconds := int64(words[1])<<32 | int64(words[0])
		return Cell{Text: formatTimestamp(days*86400e9+nanoseconds, time.Nanosecond, false)}
	}

	data := v.ByteArray()
	if !utf8.Valid(data) || (c.logical == nil && bytes.IndexByte(data, 0) >= 0) {
		return Cell{Text: base64.StdEncoding.EncodeToString(data)}
	}
	return Cell{Text: string(data)}
}

// floatCell makes NaN empty, since that is how a table of numbers says that one is missing.
func floatCell(x float64, bits int) Cell {
	switch {
	case math.IsNaN(x):
		return nullCell
	case math.IsInf(x, 0):
		return Cell{Text: fmt.Sprint(x)}
	}
	return literalCell(strconv.FormatFloat(x, 'f', -1, bits))
}

// float16 decodes IEEE 754 half precision: a sign, 5 bits of exponent and 10 of fraction.
func float16(bits uint16) float64 {
	exponent := int(bits >> 10 & 0x1f)
	fraction := float64(bits & 0x3ff)
	sign := 1 - 2*float64(bits>>15)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 0x1f:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	}
	return math.NaN()
}

// formatSeconds writes n units exactly, as in 1.5s. It allows for more than a [time.Duration] can hold.
func formatSeconds(n int64, unit time.Duration) string {
	seconds := big.NewRat(int64(unit), int64(time.Second))
	seconds.Mul(seconds, big.NewRat(n, 1))
	digits := strings.TrimRight(seconds.FloatString(9), "0")
	return strings.TrimSuffix(digits, ".") + "s"
}

// formatTimestamp writes the time n units after 1970 in ISO 8601. It ends in Z only if the time is known to be UTC.
func formatTimestamp(n int64, unit time.Duration, utc bool) string {
	perSecond := int64(time.Second / unit)
	at := time.Unix(n/perSecond, n%perSecond*int64(unit))
	if !utc {
		return at.UTC().Format("2006-01-02T15:04:05.999999999")
	}
	return at.UTC().Format(time.RFC3339Nano)
}

// formatDecimal writes a stored integer divided by 10^scale.
func formatDecimal(v parquet.Value, scale int) string {
	n := new(big.Int)
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		n.SetInt64(integer(v))
	} else {
		// The bytes are big-endian two's complement.
		data := v.ByteArray()
		n.SetBytes(data)
		if len(data) > 0 && data[0] >= 0x80 {
			modulus := new(big.Int).Lsh(big.NewInt(1), uint(8*len(data)))
			n.Sub(n, modulus)
		}
	}
	divisor := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return new(big.Rat).SetFrac(n, divisor).FloatString(scale)
}

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}
