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

// classNames returns what each number in a column means, if the column is a ClassLabel.
func classNames(file *parquet.File, column string) map[string]string {
	var metadata struct {
		Info struct{ Features map[string]json.RawMessage }
	}
	var feature struct{ Names []string }
	text, _ := file.Lookup("huggingface")
	if json.Unmarshal([]byte(text), &metadata) != nil ||
		json.Unmarshal(metadata.Info.Features[column], &feature) != nil {
		return nil
	}
	names := map[string]string{}
	for i, name := range feature.Names {
		names[strconv.Itoa(i)] = name
	}
	return names
}

// durationUnits returns the unit of each column that Arrow wrote as a duration, by the column's name.
func durationUnits(file *parquet.File) map[string]time.Duration {
	// These are the positions of fields in Arrow's Message.fbs and Schema.fbs.
	const (
		messageHeader, schemaFields        = 2, 1
		fieldName, fieldTypeTag, fieldType = 0, 2, 3
		durationTag, durationUnit          = 18, 0
	)
	units := map[string]time.Duration{}
	text, _ := file.Lookup("ARROW:schema")
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil || len(data) < 12 {
		return units
	}
	// Metadata that is damaged only leaves the durations as plain numbers.
	_ = guarded(func() error {
		b := flatBuffer(data[8:]) // after a marker and a length
		fields := b.follow(b.field(b.follow(b.field(b.follow(0), messageHeader)), schemaFields))
		for i := range b.number(fields) {
			field := b.follow(fields + 4 + 4*i)
			if tag := b.field(field, fieldTypeTag); tag == 0 || b[tag] != durationTag {
				continue
			}
			unit := time.Millisecond
			if at := b.field(b.follow(b.field(field, fieldType)), durationUnit); at != 0 {
				unit = []time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond}[b[at]]
			}
			name := b.follow(b.field(field, fieldName))
			units[string(b[name+4:name+4+b.number(name)])] = unit
		}
		return nil
	})
	return units
}

// flatBuffer is data in the FlatBuffers format. Its methods take and return positions, and panic outside it.
type flatBuffer []byte

func (b flatBuffer) number(at int) int { return int(int32(binary.LittleEndian.Uint32(b[at:]))) }
func (b flatBuffer) follow(at int) int { return at + b.number(at) }

// field returns where a table has one of its fields, or 0 if that is at its default.
func (b flatBuffer) field(table, index int) int {
	offsets := b[table-b.number(table):]
	entry := 4 + 2*index
	if entry >= int(binary.LittleEndian.Uint16(offsets)) || binary.LittleEndian.Uint16(offsets[entry:]) == 0 {
		return 0
	}
	return table + int(binary.LittleEndian.Uint16(offsets[entry:]))
}
