package dataset

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
)

// peekBuffered returns the bytes that have arrived. It waits for no more than one, since a person may be typing them.
func peekBuffered(r *bufio.Reader) []byte {
	_, _ = r.Peek(1) // If this fails, the next read does too.
	first, _ := r.Peek(r.Buffered())
	return first
}

// decompress returns the content of a stream that is compressed with gzip or bzip2, which it knows by the first bytes.
// Any other stream is returned as it is.
func decompress(r *bufio.Reader) (content io.Reader, compressed bool, err error) {
	first := peekBuffered(r)
	switch {
	case bytes.HasPrefix(first, []byte("\x1f\x8b")):
		unzipped, err := gzip.NewReader(r)
		if err != nil {
			return nil, false, wrapDecompressError(err)
		}
		return decompressor{unzipped}, true, nil
	case len(first) > 9 && string(first[:3]) == "BZh" && string(first[4:10]) == "1AY&SY":
		return decompressor{bzip2.NewReader(r)}, true, nil
	case bytes.HasPrefix(first, []byte("\xfd7zXZ")), bytes.HasPrefix(first, []byte("\x28\xb5\x2f\xfd")):
		return nil, false, errors.New("it is compressed with xz or zstd; unpack it first")
	}
	return r, false, nil
}

// decompressor marks its errors as coming from the compression, so that they are not taken for errors in the content.
type decompressor struct{ io.Reader }

func (u decompressor) Read(p []byte) (int, error) {
	n, err := u.Reader.Read(p)
	return n, wrapDecompressError(err)
}

func wrapDecompressError(err error) error {
	if err == nil || errors.Is(err, io.EOF) {
		return err
	}
	return fmt.Errorf("the compressed file is damaged or cut short: %s", err.Error())
}
