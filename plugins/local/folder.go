package local

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/langkern/langkern/internal/checksum"
)

// folder identifies a model by the files that the engine asks for. So it covers every file that can change
// a result, and no other.
type folder struct {
	dir   string
	files []*modelFile
}

type modelFile struct {
	name string
	info fs.FileInfo
	// hashed closes when sum and err are set.
	hashed chan struct{}
	sum    string
	err    error
}

// find returns a file's path. It starts to hash the file, which takes about as long as loading it.
func (f *folder) find(name string) (string, error) {
	if !filepath.IsLocal(name) {
		return "", fmt.Errorf("%s lies outside the model's folder", name)
	}
	path := filepath.Join(f.dir, name)
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	file := &modelFile{name: name, info: info, hashed: make(chan struct{})}
	f.files = append(f.files, file)
	go func() {
		defer close(file.hashed)
		file.sum, file.err = checksum.File(path)
	}()
	return path, nil
}

// stamp is the revision's ID, which stored runs and checkpoints hold: a hash of names, sizes and times.
func (f *folder) stamp() string {
	hash := sha256.New()
	for _, file := range f.files {
		_, _ = fmt.Fprintln(hash, file.name, file.info.Size(), file.info.ModTime().UnixNano())
	}
	return fmt.Sprintf("folder-%x", hash.Sum(nil)[:8])
}

// fingerprint is a hash of the files' content. A copy keeps it, and other weights of the same size and time do not.
func (f *folder) fingerprint() (string, error) {
	var lines []string
	for _, file := range f.files {
		<-file.hashed
		if file.err != nil {
			return "", file.err
		}
		lines = append(lines, file.sum+" "+file.name)
	}
	slices.Sort(lines)
	sum := sha256.Sum256([]byte(strings.Join(slices.Compact(lines), "\n")))
	return fmt.Sprintf("files-%x", sum[:16]), nil
}
