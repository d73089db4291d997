package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	longestLine = 1 << 20
	linesAtOnce = 256
	// linger is how long a batch waits for another line.
	linger = 20 * time.Millisecond
)

// answerLines prints a JSON line for each line of input.
func answerLines[T any](ctx context.Context, in io.Reader, out io.Writer, answer func([]string) ([]T, error)) error {
	buffered := bufio.NewWriter(out)
	encoder := json.NewEncoder(buffered)
	encoder.SetEscapeHTML(false)
	answered := 0
	return inBatches(ctx, func(send func(string) bool) error { return readLines(in, send) }, func(batch []string) error {
		answers, err := answer(batch)
		if err != nil {
			return fmt.Errorf("lines %d to %d: %w", answered+1, answered+len(batch), err)
		}
		for _, a := range answers {
			err = errors.Join(err, encoder.Encode(a))
		}
		answered += len(batch)
		return errors.Join(err, buffered.Flush())
	})
}

// inBatches hands to work what read sends, while it reads on. It takes as many at once as have arrived,
// so a file goes in full batches and a person gets each answer promptly.
func inBatches[T any](ctx context.Context, read func(send func(T) bool) error, work func([]T) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	values, readErr := make(chan T, linesAtOnce), make(chan error, 1)
	go func() {
		defer close(values)
		readErr <- read(func(v T) bool {
			select {
			case values <- v:
				return true
			case <-ctx.Done():
				return false
			}
		})
	}()
	for {
		batch := nextBatch(ctx, values)
		if ctx.Err() != nil {
			return ctx.Err()
		} else if len(batch) == 0 {
			return <-readErr
		} else if err := work(batch); err != nil {
			return err
		}
	}
}

func nextBatch[T any](ctx context.Context, values <-chan T) (batch []T) {
	var idle <-chan time.Time
	for len(batch) < linesAtOnce {
		select {
		case v, more := <-values:
			if !more {
				return batch
			}
			batch, idle = append(batch, v), time.After(linger)
		case <-idle:
			return batch
		case <-ctx.Done():
			return nil
		}
	}
	return batch
}

func readLines(in io.Reader, send func(string) bool) error {
	scanner := bufio.NewScanner(transform.NewReader(in, unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(nil, longestLine)
	number := 1
	for ; scanner.Scan(); number++ {
		if !utf8.ValidString(scanner.Text()) || strings.ContainsRune(scanner.Text(), 0) {
			return badInput("line %d of standard input is not UTF-8", number)
		}
		if !send(scanner.Text()) {
			return nil
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return badInput("line %d of standard input is longer than the limit of %d MB", number, longestLine>>20)
	}
	return scanner.Err()
}
