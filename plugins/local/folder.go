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

// folder hands a model's files to the engine, and records which were asked for. It identifies the model by those
// files, so it covers every file that can change a result, and no other.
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

// locate returns a file's path.
func (f *folder) locate(name string) (string, error) {
	if !filepath.IsLocal(name) {
		return "", fmt.Errorf("%s lies outside the model's folder", name)
	}
	path := filepath.Join(f.dir, name)
	_, err := os.Stat(path)
	return path, err
}

// find is like locate. It also starts to hash the file, which takes about as long as loading it.
func (f *folder) find(name string) (string, error) {
	path, err := f.locate(name)
	if err != nil {
		return "", err
	}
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

// These are the files that a stamp covers, in order, before those of the weights. Stored runs and checkpoints hold
// stamps, so the lists must not change. The fingerprint covers every file.
var (
	embedderStampFiles = []string{"config.json", "1_Pooling/config.json", "sentence_bert_config.json", "tokenizer.json"}
	decoderStampFiles  = []string{
		"config.json", "tokenizer.json", "generation_config.json", "tokenizer_config.json", "chat_template.jinja",
	}
)

// stamp returns a hash of the names, sizes and times of the listed files and the weights. It is the revision's ID.
func (f *folder) stamp(listed []string) string {
	hash := sha256.New()
	add := func(wanted func(name string) bool) {
		for _, file := range f.files {
			if wanted(file.name) {
				_, _ = fmt.Fprintln(hash, file.name, file.info.Size(), file.info.ModTime().UnixNano())
			}
		}
	}
	for _, next := range listed {
		add(func(name string) bool { return name == next })
	}
	add(func(name string) bool { return strings.Contains(name, ".safetensors") })
	return fmt.Sprintf("folder-%x", hash.Sum(nil)[:8])
}

// fingerprint returns a hash of the files' content. Unlike the stamp, it is the same for a copy of the folder, and
// differs for other weights of the same size and time.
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
	lines = slices.Compact(lines) // The engine may have asked for a file twice.
	sum := sha256.Sum256([]byte(strings.Join(lines, "\n")))
	return fmt.Sprintf("files-%x", sum[:16]), nil
}
