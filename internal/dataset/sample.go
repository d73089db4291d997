package dataset

// This file samples the texts of a file of any length, and holds no more than twice the sample in memory.

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/langkern/langkern/internal/checksum"
	"github.com/langkern/langkern/internal/contract"
)

// ReadSample reads a sample of a source's different texts, and never its labels. The sample has the size s.Sample, or
// usualSize if that is 0. It is in a random order, which does not depend on that of the file.
func (r Reader) ReadSample(ctx context.Context, s Source, usualSize int) (*Data, error) {
	name, publishedSum, err := r.findFile(ctx, s)
	if err != nil {
		return nil, err
	}
	sum, err := r.checksum(name)
	if err != nil {
		return nil, err
	}
	if publishedSum != "" && publishedSum != sum {
		return nil, fmt.Errorf("%s is not the published file: its SHA-256 is %s, not %s", name, sum, publishedSum)
	}

	table := s.Table(name, false)
	sample := reservoir{size: cmp.Or(s.Sample, usualSize), items: map[uint64]contract.Item{}}
	rows, err := r.eachItem(ctx, s, table, sample.add)
	if err != nil {
		return nil, err
	}
	if rows == 0 {
		return nil, table.checkExamples(nil, "")
	}

	data := &Data{Name: name, SHA256: sum, Notes: table.Notes()}
	for _, key := range sample.trim() {
		data.Items = append(data.Items, sample.items[key])
	}
	if table.layout.header == nil {
		data.Columns = table.layout.textColumns()
	}
	if len(data.Items) == sample.size && rows > sample.size {
		note := fmt.Sprintf("%s: a sample of %d of its %d rows is used", name, sample.size, rows)
		data.Notes = append(data.Notes, note)
	}
	return data, nil
}

func (r Reader) checksum(name string) (string, error) {
	f, err := r.Open(name)
	if err != nil {
		return "", err
	}
	defer func() { _ = f.Close() }()
	sum, size, err := checksum.Stream(io.LimitReader(f, maxFileBytes+1))
	if size > maxFileBytes {
		return "", fmt.Errorf("%s: %w", name, errLargeFile)
	}
	return sum, err
}

// eachItem visits the rows that have a text, after the source's Skip and up to its Limit. It returns their number.
func (r Reader) eachItem(ctx context.Context, s Source, table *Table, visit func(contract.Item)) (int, error) {
	f, err := r.Open(table.Name)
	if err != nil {
		return 0, err
	}
	defer func() { _ = f.Close() }()
	table.limits = limits{bytes: maxFileBytes}

	skip, visited := s.Skip, 0
	for row, err := range table.Rows(f) {
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return 0, err
		}
		e, usable := table.example(row, nil)
		if !usable {
			continue
		}
		if skip > 0 {
			skip--
			continue
		}
		visit(e.Item)
		visited++
		if visited == s.Limit {
			break
		}
	}
	return visited, nil
}

// Sample reads a random sample of a table's different texts, and counts the rows that have one. The sample does not
// depend on the order of the rows.
func (t *Table) Sample(ctx context.Context, r io.Reader, size int) (items []contract.Item, rows int, err error) {
	sample := reservoir{size: size, items: map[uint64]contract.Item{}}
	for row, err := range t.Rows(r) {
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return nil, 0, err
		}
		if item, hasText := t.Item(row); hasText {
			sample.add(item)
			rows++
		}
	}
	for _, key := range sample.trim() {
		items = append(items, sample.items[key])
	}
	return items, rows, nil
}

// reservoir keeps the items whose hashes are smallest. That is a random sample in which no text comes twice.
type reservoir struct {
	size  int
	items map[uint64]contract.Item
}

func (r reservoir) add(item contract.Item) {
	hash := sha256.Sum256([]byte(item.Text + "\x00" + item.Text2))
	r.items[binary.BigEndian.Uint64(hash[:])] = item
	if len(r.items)/2 > r.size {
		r.trim()
	}
}

// trim drops the items that are not in the sample, and returns the keys of the others in order.
func (r reservoir) trim() []uint64 {
	keys := slices.Sorted(maps.Keys(r.items))
	kept := min(len(keys), r.size)
	for _, key := range keys[kept:] {
		delete(r.items, key)
	}
	return keys[:kept]
}
