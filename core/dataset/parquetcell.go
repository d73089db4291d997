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
	// duration is the unit of a column that Arrow wrote as one.
	duration time.Duration
}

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

func literal(text string) Cell { return Cell{Text: text, JSON: json.RawMessage(text)} }

var null = Cell{JSON: json.RawMessage("null")}

// nest makes one cell of a row's values, which lie in the column's lists from a depth on.
func (c parquetColumn) nest(values []parquet.Value, depth int) Cell {
	switch {
	case depth == len(c.lists):
		return c.cell(values[0])
	case values[0].DefinitionLevel() < c.lists[depth]-1:
		return null
	case values[0].DefinitionLevel() < c.lists[depth]:
		return literal("[]")
	}
	var items []any
	for start, end := 0, 1; start < len(values); end++ {
		if end < len(values) && values[end].RepetitionLevel() > depth+1 {
			continue
		}
		if item := c.nest(values[start:end], depth+1); item.JSON != nil {
			items = append(items, item.JSON)
		} else {
			items = append(items, item.Text)
		}
		start = end
	}
	var list strings.Builder
	encoder := json.NewEncoder(&list)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(items) // texts and valid JSON
	return literal(strings.TrimSpace(list.String()))
}

func (c parquetColumn) cell(v parquet.Value) Cell {
	if v.IsNull() {
		return null
	}
	switch l := c.logical.(type) {
	case *format.DateType:
		return Cell{Text: time.Unix(int64(v.Int32())*86400, 0).UTC().Format(time.DateOnly)}
	case *format.TimeType:
		return Cell{Text: clock(time.Duration(integer(v)) * l.Unit.Value.Duration())}
	case *format.TimestampType:
		return Cell{Text: timestamp(v.Int64(), l.Unit.Value.Duration(), l.IsAdjustedToUTC)}
	case *format.DecimalType:
		const mostDigits = 76
		return literal(decimal(v, min(max(int(l.Scale), 0), mostDigits)))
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
			return literal(fmt.Sprint(v.Uint32()))
		} else if !l.IsSigned {
			return literal(fmt.Sprint(v.Uint64()))
		}
	}
	return c.plainCell(v)
}

// plainCell goes by the physical type. Bytes that are no text come out in base 64.
func (c parquetColumn) plainCell(v parquet.Value) Cell {
	switch kind := v.Kind(); {
	case kind == parquet.Int64 && c.duration != 0:
		seconds := new(big.Rat).Mul(big.NewRat(v.Int64(), 1), big.NewRat(int64(c.duration), int64(time.Second)))
		return Cell{Text: strings.TrimSuffix(strings.TrimRight(seconds.FloatString(9), "0"), ".") + "s"}
	case kind == parquet.Boolean, kind == parquet.Int32, kind == parquet.Int64:
		return literal(v.String())
	case kind == parquet.Float:
		return floatCell(float64(v.Float()), 32)
	case kind == parquet.Double:
		return floatCell(v.Double(), 64)
	case kind == parquet.Int96:
		const unixDay = 2440588 // counted from the start of the Julian period
		parts := v.Int96()
		nanoseconds := (int64(parts[2])-unixDay)*86400e9 + (int64(parts[1])<<32 | int64(parts[0]))
		return Cell{Text: timestamp(nanoseconds, time.Nanosecond, false)}
	case !utf8.Valid(v.ByteArray()), c.logical == nil && bytes.IndexByte(v.ByteArray(), 0) >= 0:
		return Cell{Text: base64.StdEncoding.EncodeToString(v.ByteArray())}
	}
	return Cell{Text: string(v.ByteArray())}
}

// floatCell makes NaN empty, since that is how a table of numbers says that one is missing.
func floatCell(x float64, bits int) Cell {
	switch {
	case math.IsNaN(x):
		return null
	case math.IsInf(x, 0):
		return Cell{Text: fmt.Sprint(x)}
	}
	return literal(strconv.FormatFloat(x, 'f', -1, bits))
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

func timestamp(n int64, unit time.Duration, utc bool) string {
	perSecond := int64(time.Second / unit)
	at := time.Unix(n/perSecond, n%perSecond*int64(unit))
	if !utc {
		return at.UTC().Format("2006-01-02T15:04:05.999999999")
	}
	return at.UTC().Format(time.RFC3339Nano)
}

func decimal(v parquet.Value, scale int) string {
	n := new(big.Int)
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		n.SetInt64(integer(v))
	} else if data := v.ByteArray(); n.SetBytes(data).Bit(max(0, 8*len(data)-1)) == 1 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data)))) // it is in two's complement
	}
	return new(big.Rat).SetFrac(n, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)).FloatString(scale)
}

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}
