package cluster

// This file stores a sweep's inputs in the result folder: its manifest, its data sets and its components' files.
// Each is gzipped, and named by the checksum of its content. The functions that write one return that checksum.

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/checksum"
)

const (
	inputsDir = "inputs"
	// maxInputBytes bounds one input, before it is compressed.
	maxInputBytes = 1 << 30
)

func inputName(sum string) string { return inputsDir + "/" + sum + ".gz" }

func tooLargeError(what string) error {
	return folderError("%s has over %d MB, which is the most that is sent to workers", what, maxInputBytes>>20)
}

// writeFileInput stores a copy of a local file.
func writeFileInput(folder store.Folder, path string) (string, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxInputBytes {
		return "", tooLargeError(path)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	return writeInput(folder, content)
}

// writeJSONInput stores a value as JSON. An error about its size calls it what.
func writeJSONInput(folder store.Folder, what string, value any) (string, error) {
	content, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	if len(content) > maxInputBytes {
		return "", tooLargeError(what)
	}
	return writeInput(folder, content)
}

// writeInput writes even an input that is already there, which repairs one that was damaged.
func writeInput(folder store.Folder, content []byte) (string, error) {
	sum := checksum.Of(content)
	err := folder.Write(inputName(sum), func(w io.Writer) error {
		compressor := gzip.NewWriter(w)
		_, err := compressor.Write(content)
		return errors.Join(err, compressor.Close())
	})
	return sum, err
}

// readInput returns an input's content, which it checks against the checksum.
func readInput(folder store.Folder, sum string) ([]byte, error) {
	compressed, err := folder.ReadFile(inputName(sum))
	if err != nil {
		return nil, err
	}

	// Any error in decompressing shows as a wrong checksum.
	var content []byte
	if decompressor, err := gzip.NewReader(bytes.NewReader(compressed)); err == nil {
		content, _ = io.ReadAll(io.LimitReader(decompressor, maxInputBytes))
	}
	if checksum.Of(content) != sum {
		return nil, fmt.Errorf("%s %w", folder.Path(inputName(sum)), store.ErrDamaged)
	}
	return content, nil
}
