package dataset

// This file turns a file's bytes into lines of UTF-8.

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// head returns the first bytes, without waiting for more than a person has typed.
func head(r *bufio.Reader) []byte {
	_, _ = r.Peek(1) // the next read meets the same error
	first, _ := r.Peek(r.Buffered())
	return first
}

// unpack returns the content of a stream that is compressed with gzip or bzip2, and nil for any other.
func unpack(r *bufio.Reader) (io.Reader, error) {
	switch first := head(r); {
	case bytes.HasPrefix(first, []byte("\x1f\x8b")):
		content, err := gzip.NewReader(r)
		return unpacked{content}, damagedPacking(err)
	case len(first) > 9 && string(first[:3]) == "BZh" && string(first[4:10]) == "1AY&SY":
		return unpacked{bzip2.NewReader(r)}, nil
	case bytes.HasPrefix(first, []byte("\xfd7zXZ")), bytes.HasPrefix(first, []byte("\x28\xb5\x2f\xfd")):
		return nil, errors.New("it is compressed with xz or zstd; unpack it first")
	}
	return nil, nil
}

// unpacked says whose fault an error is.
type unpacked struct{ io.Reader }

func (u unpacked) Read(p []byte) (int, error) {
	n, err := u.Reader.Read(p)
	return n, damagedPacking(err)
}

func damagedPacking(err error) error {
	if err == nil || errors.Is(err, io.EOF) {
		return err
	}
	return fmt.Errorf("the compressed file is damaged or cut short: %s", err.Error())
}

// encodingNamed takes the names that web browsers do. No name means UTF-8.
func encodingNamed(name string) (encoding.Encoding, error) {
	if name == "" {
		return encoding.Nop, nil
	}
	found, err := htmlindex.Get(name)
	if err != nil {
		return nil, fmt.Errorf("unknown encoding %q; some choices are utf-8, utf-16le, windows-1252, windows-1251, "+
			"macintosh, gbk, big5, shift_jis and euc-kr", name)
	}
	return found, nil
}

// text is a file as UTF-8, whose lines end in \n.
type text struct {
	*bufio.Reader
	// number is that of the last line read. back has lines that are to be read again.
	number int
	back   []string
}

// newText decodes a file as its byte order mark says, or else in the named encoding.
func newText(r io.Reader, name string) (*text, error) {
	named, err := encodingNamed(name)
	if err != nil {
		return nil, err
	}
	decoded := transform.NewReader(r, unicode.BOMOverride(named.NewDecoder()))
	checked := transform.NewReader(decoded, &lineChecker{encoding: name, line: 1})
	return &text{Reader: bufio.NewReaderSize(checked, 64<<10)}, nil
}

// line returns the next line without its end, or [io.EOF].
func (t *text) line() (string, error) {
	t.number++
	if len(t.back) > 0 {
		line := t.back[0]
		t.back = t.back[1:]
		return line, nil
	}
	var line []byte
	for {
		part, err := t.ReadSlice('\n')
		line = append(line, bytes.TrimSuffix(part, []byte("\n"))...)
		switch {
		case len(line) > maxRowBytes:
			return "", fmt.Errorf("%s %w", atLine(t.number), errLongRow)
		case err == nil, errors.Is(err, io.EOF) && len(line) > 0:
			return string(line), nil
		case !errors.Is(err, bufio.ErrBufferFull):
			t.number--
			return "", err
		}
	}
}

// unread puts back the last lines that were read.
func (t *text) unread(lines ...string) {
	t.back = slices.Concat(lines, t.back)
	t.number -= len(lines)
}

// eachLine passes on the rest of the lines.
func (t *text) eachLine(use func(line string) error) error {
	for {
		line, err := t.line()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = use(line)
		}
		if err != nil {
			return err
		}
	}
}

// lineChecker makes every line end in \n, and refuses the first one that is not text.
type lineChecker struct {
	transform.NopResetter
	// encoding is the one that was named, if any.
	encoding    string
	line        int
	afterReturn bool
}

func (c *lineChecker) Transform(dst, src []byte, atEOF bool) (written, read int, _ error) {
	for read < len(src) {
		if len(dst)-written < utf8.UTFMax {
			return written, read, transform.ErrShortDst
		}
		if b := src[read]; b >= ' ' && b < utf8.RuneSelf { // most bytes are, so this is kept short
			dst[written] = b
			written++
			read++
			c.afterReturn = false
			continue
		}
		if !atEOF && !utf8.FullRune(src[read:]) {
			return written, read, transform.ErrShortSrc
		}
		r, size := utf8.DecodeRune(src[read:])
		switch {
		case r == 0:
			return written, read, fmt.Errorf("%s holds a zero byte, so it is not text; if the file is UTF-16, "+
				"give --encoding utf-16le (encoding in a spec)", atLine(c.line))
		case r == utf8.RuneError && c.encoding != "":
			return written, read, fmt.Errorf("%s is not %s; name another encoding", atLine(c.line), c.encoding)
		case r == utf8.RuneError && size == 1:
			return written, read, fmt.Errorf("%s is not UTF-8; save the file as UTF-8, or name its encoding: "+
				"from Excel that is usually --encoding windows-1252 (encoding in a spec)", atLine(c.line))
		case r == '\n' && c.afterReturn:
		case r == '\r' || r == '\n':
			dst[written] = '\n'
			written++
			c.line++
		default:
			written += copy(dst[written:], src[read:read+size])
		}
		read += size
		c.afterReturn = r == '\r'
	}
	return written, read, nil
}
