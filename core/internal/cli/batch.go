package cli

// This file streams a command's input to a model in batches.

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/langkern/langkern/internal/linalg"
)

const (
	// maxLineBytes bounds a line of standard input.
	maxLineBytes = 1 << 20
	// maxBatch is the most lines or rows in one batch.
	maxBatch = 256
	// batchWait is how long a batch waits for another line or row.
	batchWait = 20 * time.Millisecond
)

// mapLines prints a line of JSON for each line of input. convert takes a batch of lines, and returns a value for each.
func mapLines[T any](ctx context.Context, in io.Reader, out io.Writer, convert func([]string) ([]T, error)) error {
	linesDone := 0
	read := func(send func(string) bool) error { return readLines(in, send) }
	return inBatches(ctx, read, func(lines []string) error {
		values, err := convert(lines)
		if err != nil {
			return fmt.Errorf("lines %d to %d: %w", linesDone+1, linesDone+len(lines), err)
		}
		linesDone += len(lines)

		return writeInParallel(out, values)
	})
}

// writeInParallel prints a line of JSON for each value. Spelling out vectors is slow enough to be worth all the cores.
func writeInParallel[T any](out io.Writer, values []T) error {
	lines := make([][]byte, len(values))
	errs := make([]error, len(values))
	linalg.Parallel(len(values), func(i int) {
		var line bytes.Buffer
		encoder := json.NewEncoder(&line)
		encoder.SetEscapeHTML(false)
		errs[i] = encoder.Encode(values[i])
		lines[i] = line.Bytes()
	})
	_, writeErr := out.Write(slices.Concat(lines...))
	return errors.Join(append(errs, writeErr)...)
}

// inBatches runs read in a goroutine, and hands what it sends to work. read must stop once send returns false.
// A batch has all that has arrived, so a file goes in full batches and a person who types gets each answer promptly.
func inBatches[T any](ctx context.Context, read func(send func(T) bool) error, work func([]T) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	values := make(chan T, maxBatch)
	send := func(value T) bool {
		select {
		case values <- value:
			return true
		case <-ctx.Done():
			return false
		}
	}
	readErr := make(chan error, 1)
	go func() {
		defer close(values)
		readErr <- read(send)
	}()

	for {
		batch := nextBatch(ctx, values)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if len(batch) == 0 {
			return <-readErr
		}
		if err := work(batch); err != nil {
			return err
		}
	}
}

// nextBatch waits for a value, and then takes more until there is a pause. It returns none at the end of the input.
func nextBatch[T any](ctx context.Context, values <-chan T) []T {
	var batch []T
	var pause <-chan time.Time // It is nil, and so never ready, until the first value has come.
	for len(batch) < maxBatch {
		select {
		case value, more := <-values:
			if !more {
				return batch
			}
			batch = append(batch, value)
			pause = time.After(batchWait)
		case <-pause:
			return batch
		case <-ctx.Done():
			return nil
		}
	}
	return batch
}

// readLines sends each line of standard input. That is UTF-8, unless a byte order mark says that it is UTF-16.
func readLines(in io.Reader, send func(string) bool) error {
	decoded := transform.NewReader(in, unicode.BOMOverride(transform.Nop))
	scanner := bufio.NewScanner(decoded)
	scanner.Buffer(nil, maxLineBytes)

	number := 1
	for scanner.Scan() {
		line := scanner.Text()
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return badInput("line %d of standard input is not UTF-8", number)
		}
		if !send(line) {
			return nil
		}
		number++
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return badInput("line %d of standard input is longer than the limit of %d MB", number, maxLineBytes>>20)
	}
	return scanner.Err()
}
