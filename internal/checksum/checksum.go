// Package checksum computes the SHA-256 checksums by which langkern identifies files and other content.
package checksum

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
)

// Of returns the SHA-256 of some content, in hexadecimal.
func Of(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// File returns a file's SHA-256, in hexadecimal.
func File(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	sum, _, err := Stream(file)
	return sum, err
}

// Stream returns the SHA-256 of all that a reader has, in hexadecimal, and the number of bytes.
func Stream(r io.Reader) (sum string, size int64, err error) {
	hash := sha256.New()
	if size, err = io.Copy(hash, r); err != nil {
		return "", size, err
	}
	return hex.EncodeToString(hash.Sum(nil)), size, nil
}
