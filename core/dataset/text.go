package dataset

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// text is a file as UTF-8, whose lines end in \n.
type text struct {
	*bufio.Reader
	decoder *decoder
	// number is that of the last line read. back has lines that are to be read again.
	number int
	back   []string
}

func newText(r *bufio.Reader) *text {
	var wide transform.Transformer = transform.Nop
	// UTF-16 with no mark shows in the first character, if that is ASCII.
	if first := head(r); len(first) >= 2 && (first[0] == 0) != (first[1] == 0) {
		wide = unicode.UTF16(first[0] != 0, unicode.IgnoreBOM).NewDecoder()
	}
	if first := head(r); len(first) > 0 && first[0] >= 0xef {
		wide = unicode.BOMOverride(wide)
	}
	d := &decoder{line: 1}
	return &text{Reader: bufio.NewReader(transform.NewReader(transform.NewReader(r, wide), d)), decoder: d}
}

// line returns the next line without its end, or [io.EOF].
func (t *text) line() (string, error) {
	if t.number++; len(t.back) > 0 {
		line := t.back[0]
		t.back = t.back[1:]
		return line, nil
	}
	var line []byte
	for {
		part, err := t.ReadSlice('\n')
		if line = append(line, part...); err == nil {
			line = line[:len(line)-1]
		}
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
func (t *text) unread(lines []string) {
	t.back, t.number = slices.Concat(lines, t.back), t.number-len(lines)
}

func (t *text) lines() iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for {
			if line, err := t.line(); errors.Is(err, io.EOF) || !yield(line, err) || err != nil {
				return
			}
		}
	}
}

// decoder reads UTF-8 or else Windows-1252, and makes every line end in \n. A stream cannot be read
// twice, so the first character outside ASCII decides, and a file that mixes the two is refused.
type decoder struct {
	transform.NopResetter
	line int
	// utf8Line and legacyLine are the first lines that showed each.
	utf8Line, legacyLine int
	afterReturn          bool
}

func (d *decoder) Transform(dst, src []byte, atEOF bool) (written, read int, _ error) {
	for read < len(src) {
		if len(dst)-written < utf8.UTFMax {
			return written, read, transform.ErrShortDst
		}
		r, size := rune(src[read]), 1
		if r >= utf8.RuneSelf {
			if !atEOF && !utf8.FullRune(src[read:]) {
				return written, read, transform.ErrShortSrc
			}
			var err error
			if r, size, err = d.beyondASCII(src[read:]); err != nil {
				return written, read, err
			}
		}
		switch {
		case r == 0:
			return written, read, fmt.Errorf("%s holds a zero byte, so this is not a text file", atLine(d.line))
		case r == '\n' && d.afterReturn:
		case r == '\r' || r == '\n':
			dst[written], written, d.line = '\n', written+1, d.line+1
		default:
			written += utf8.EncodeRune(dst[written:], r)
		}
		read, d.afterReturn = read+size, r == '\r'
	}
	return written, read, nil
}

func (d *decoder) beyondASCII(src []byte) (r rune, size int, _ error) {
	r, size = utf8.DecodeRune(src)
	// Some pairs in Windows-1252, such as ß“, are UTF-8 by chance. Those that begin with Ã or â are not.
	if size > 1 && (d.legacyLine == 0 || src[0] == 0xc3 || src[0] == 0xe2) {
		if d.utf8Line == 0 {
			d.utf8Line = d.line
		}
	} else if r, size = charmap.Windows1252.DecodeByte(src[0]), 1; d.legacyLine == 0 {
		d.legacyLine = d.line
	}
	switch {
	case d.utf8Line > 0 && d.legacyLine > 0:
		return 0, 0, fmt.Errorf("line %d is UTF-8 and line %d is not; save the whole file as UTF-8", d.utf8Line, d.legacyLine)
	case size == 1 && r == utf8.RuneError:
		return 0, 0, fmt.Errorf("%s is neither UTF-8 nor Windows-1252; save the file as UTF-8", atLine(d.line))
	}
	return r, size, nil
}
