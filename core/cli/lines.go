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

// answerLines prints a JSON line for each line of input. It takes as many at once as have arrived,
// so a file goes in full batches and a person gets each answer promptly.
func answerLines[T any](ctx context.Context, in io.Reader, out io.Writer, answer func([]string) ([]T, error)) error {
	lines, readErr := make(chan string, linesAtOnce), make(chan error, 1)
	go func() {
		defer close(lines)
		readErr <- readLines(in, lines)
	}()
	buffered := bufio.NewWriter(out)
	encoder := json.NewEncoder(buffered)
	encoder.SetEscapeHTML(false)
	for answered := 0; ; {
		batch := nextBatch(ctx, lines)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if len(batch) == 0 {
			return <-readErr
		}
		answers, err := answer(batch)
		if err != nil {
			return fmt.Errorf("lines %d to %d: %w", answered+1, answered+len(batch), err)
		}
		for _, a := range answers {
			err = errors.Join(err, encoder.Encode(a))
		}
		if err = errors.Join(err, buffered.Flush()); err != nil {
			return err
		}
		answered += len(batch)
	}
}

func nextBatch(ctx context.Context, lines <-chan string) (batch []string) {
	var idle <-chan time.Time
	for len(batch) < linesAtOnce {
		select {
		case line, more := <-lines:
			if !more {
				return batch
			}
			batch, idle = append(batch, line), time.After(linger)
		case <-idle:
			return batch
		case <-ctx.Done():
			return nil
		}
	}
	return batch
}

func readLines(in io.Reader, lines chan<- string) error {
	scanner := bufio.NewScanner(transform.NewReader(in, unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(nil, longestLine)
	number := 1
	for ; scanner.Scan(); number++ {
		if !utf8.ValidString(scanner.Text()) || strings.ContainsRune(scanner.Text(), 0) {
			return badInput("line %d of standard input is not UTF-8", number)
		}
		lines <- scanner.Text()
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return badInput("line %d of standard input is longer than the limit of %d MB", number, longestLine>>20)
	}
	return scanner.Err()
}
