package dataset

// This file turns a file's bytes into lines of UTF-8.

import (
	"bufio"
	"bytes"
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

// encodingNamed takes the names that web browsers do. An empty name means UTF-8.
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

// lineReader reads a file as UTF-8 in which every line ends in \n. Lines can be pushed back, to look ahead.
type lineReader struct {
	*bufio.Reader
	// lineNumber is the number of the last line that was read, counting from 1.
	lineNumber int
	// pushedBack has the lines that are to be read again.
	pushedBack []string
}

// newLineReader decodes a file as its byte order mark says, or else in the named encoding.
func newLineReader(r io.Reader, name string) (*lineReader, error) {
	named, err := encodingNamed(name)
	if err != nil {
		return nil, err
	}
	decoded := transform.NewReader(r, unicode.BOMOverride(named.NewDecoder()))
	checked := transform.NewReader(decoded, &lineChecker{encoding: name, line: 1})
	return &lineReader{Reader: bufio.NewReaderSize(checked, 64<<10)}, nil
}

// readLine returns the next line without its end, or [io.EOF].
func (r *lineReader) readLine() (string, error) {
	r.lineNumber++
	if len(r.pushedBack) > 0 {
		line := r.pushedBack[0]
		r.pushedBack = r.pushedBack[1:]
		return line, nil
	}
	var line []byte
	for {
		part, err := r.ReadSlice('\n')
		line = append(line, bytes.TrimSuffix(part, []byte("\n"))...)
		switch {
		case len(line) > maxRowBytes:
			return "", longRowError(atLine(r.lineNumber))
		case err == nil, errors.Is(err, io.EOF) && len(line) > 0:
			return string(line), nil
		case !errors.Is(err, bufio.ErrBufferFull):
			r.lineNumber--
			return "", err
		}
	}
}

// unread pushes back the last lines that were read.
func (r *lineReader) unread(lines ...string) {
	r.pushedBack = slices.Concat(lines, r.pushedBack)
	r.lineNumber -= len(lines)
}

// eachLine calls use with each of the remaining lines, until that returns an error.
func (r *lineReader) eachLine(use func(line string) error) error {
	for {
		line, err := r.readLine()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := use(line); err != nil {
			return err
		}
	}
}

// lineChecker is a [transform.Transformer] that turns \r and \r\n into \n, and refuses the first line that is not text.
type lineChecker struct {
	transform.NopResetter
	// encoding is the one that the user named, if any.
	encoding string
	line     int
	// afterReturn says that the last character was \r.
	afterReturn bool
}

func (c *lineChecker) Transform(dst, src []byte, atEOF bool) (written, read int, _ error) {
	for read < len(src) {
		if len(dst)-written < utf8.UTFMax {
			return written, read, transform.ErrShortDst
		}
		// Most bytes are printable ASCII, so this path is kept short.
		if b := src[read]; b >= ' ' && b < utf8.RuneSelf {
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
			// The \r before it has already ended the line.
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
