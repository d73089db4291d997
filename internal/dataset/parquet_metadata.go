package dataset

// This file reads what Arrow and Hugging Face keep in a Parquet file's metadata, because Parquet has no
// type for it.

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
)

// classNames returns what each number in a column means, if the column is a Hugging Face ClassLabel.
func classNames(file *parquet.File, column string) map[string]string {
	var metadata struct {
		Info struct{ Features map[string]json.RawMessage }
	}
	text, _ := file.Lookup("huggingface")
	if json.Unmarshal([]byte(text), &metadata) != nil {
		return nil
	}
	var feature struct{ Names []string }
	if json.Unmarshal(metadata.Info.Features[column], &feature) != nil {
		return nil
	}
	names := map[string]string{}
	for i, name := range feature.Names {
		names[strconv.Itoa(i)] = name
	}
	return names
}

// These are the positions of fields in the tables of Arrow's Message.fbs and Schema.fbs.
const (
	arrowMessageHeader = 2
	arrowSchemaFields  = 1
	arrowFieldName     = 0
	arrowFieldTypeTag  = 2
	arrowFieldType     = 3
	arrowDurationUnit  = 0
)

// arrowDurationTag is the type tag of a duration.
const arrowDurationTag = 18

// arrowTimeUnits is Arrow's enumeration TimeUnit.
var arrowTimeUnits = []time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond}

// durationUnits returns the unit of each column that Arrow wrote as a duration, by the column's name.
func durationUnits(file *parquet.File) map[string]time.Duration {
	text, _ := file.Lookup("ARROW:schema")
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil || len(data) < 12 {
		return nil
	}
	b := flatBuffer(data[8:]) // A marker and a length come first.

	units := map[string]time.Duration{}
	// If the metadata is damaged, the durations are only left as plain numbers.
	_ = recoverPanic(func() error {
		message := b.follow(0)
		schema := b.child(message, arrowMessageHeader)
		fields := b.child(schema, arrowSchemaFields)
		// A vector has its length, and then an offset for each entry. Each takes four bytes.
		for i := range b.int32At(fields) {
			field := b.follow(fields + 4 + 4*i)
			if tag := b.field(field, arrowFieldTypeTag); tag == 0 || b[tag] != arrowDurationTag {
				continue
			}
			unit := time.Millisecond
			duration := b.child(field, arrowFieldType)
			if at := b.field(duration, arrowDurationUnit); at != 0 {
				unit = arrowTimeUnits[b[at]]
			}
			name := b.stringAt(b.child(field, arrowFieldName))
			units[name] = unit
		}
		return nil
	})
	return units
}

// flatBuffer is data in the FlatBuffers format. Its methods take positions in it, and panic if one is outside it.
type flatBuffer []byte

func (b flatBuffer) int32At(at int) int     { return int(int32(binary.LittleEndian.Uint32(b[at:]))) }
func (b flatBuffer) uint16At(at int) int    { return int(binary.LittleEndian.Uint16(b[at:])) }
func (b flatBuffer) stringAt(at int) string { return string(b[at+4 : at+4+b.int32At(at)]) }

// follow returns the position that the offset at a position points to.
func (b flatBuffer) follow(at int) int { return at + b.int32At(at) }

// child returns the position of the table, vector or string that a table's field points to.
func (b flatBuffer) child(table, index int) int { return b.follow(b.field(table, index)) }

// field returns the position of a table's field, or 0 if the field has its default value.
func (b flatBuffer) field(table, index int) int {
	// A table points back to its vtable. That has its own size, the table's size, and then each field's offset.
	vtable := table - b.int32At(table)
	entry := 4 + 2*index
	if entry >= b.uint16At(vtable) {
		return 0
	}
	offset := b.uint16At(vtable + entry)
	if offset == 0 {
		return 0
	}
	return table + offset
}
