package spec

// This file finds specs and parts, on disk or built in, and the files that they name.

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/langkern/langkern/configs"
	"github.com/langkern/langkern/experiments"
)

const (
	// builtinPrefix begins the path of a file that is built into the executable.
	builtinPrefix = "builtin:"
	maxFileBytes  = 4 << 20
)

var errLargeSpec = fmt.Errorf("a spec may have at most %d MB", maxFileBytes>>20)

// file is a spec or a part, on disk or built in.
type file struct {
	// name is the path that messages show, and id is the absolute path.
	name, id string
	// dir is the folder that relative paths in the file start from.
	dir  string
	open func() (fs.File, error)
}

func (f file) read() ([]byte, error) {
	r, err := f.open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.Close() }()
	data, err := io.ReadAll(io.LimitReader(r, maxFileBytes+1))
	if len(data) > maxFileBytes {
		return nil, errLargeSpec
	}
	return data, err
}

// findFile looks in dir, then among the built-in parts, and then among the built-in experiments.
// The name may leave out the extension.
func findFile(name, dir string) (file, bool) {
	if !strings.HasPrefix(dir, builtinPrefix) {
		if f, ok := findOnDisk(name, dir); ok {
			return f, true
		}
	}
	if f, ok := findBuiltin(configs.Files, name); ok {
		return f, true
	}
	return findBuiltin(experiments.Files, name)
}

func findOnDisk(name, dir string) (file, bool) {
	for _, extension := range []string{"", ".yaml", ".yml"} {
		candidate := name + extension
		if !filepath.IsAbs(candidate) {
			candidate = filepath.Join(dir, candidate)
		}
		info, err := os.Stat(candidate)
		if err != nil || info.IsDir() {
			continue
		}
		id, _ := filepath.Abs(candidate)
		open := func() (fs.File, error) { return os.Open(candidate) }
		return file{name: candidate, id: id, dir: filepath.Dir(candidate), open: open}, true
	}
	return file{}, false
}

func findBuiltin(files fs.FS, name string) (file, bool) {
	name = strings.TrimSuffix(name, ".yaml") + ".yaml"
	if _, err := fs.Stat(files, name); err != nil {
		return file{}, false
	}
	return file{
		name: builtinPrefix + name,
		id:   builtinPrefix + name,
		dir:  builtinPrefix + path.Dir(name),
		open: func() (fs.File, error) { return files.Open(name) },
	}, true
}

// Experiments lists the built-in experiments.
func Experiments() []string { return yamlNames(experiments.Files) }

// builtinParts lists the built-in parts.
func builtinParts() []string { return yamlNames(configs.Files) }

func yamlNames(files fs.FS) (out []string) {
	_ = fs.WalkDir(files, ".", func(p string, _ fs.DirEntry, _ error) error {
		if name, ok := strings.CutSuffix(p, ".yaml"); ok {
			out = append(out, name)
		}
		return nil
	})
	return out
}

// resolvePath makes a path absolute, starting from the folder of the file that it was written in.
//
// isPath is false for a value that may also be something else, such as a model's name. Such a value changes only if
// the file exists, or if it begins with a dot or with ~/.
func (o origin) resolvePath(value string, isPath bool) string {
	if strings.HasPrefix(value, builtinPrefix) {
		return value
	}
	if dir, ok := strings.CutPrefix(o.dir, builtinPrefix); ok {
		if isPath {
			return builtinPrefix + path.Join(dir, value)
		}
		return value
	}
	if value == "" || filepath.IsAbs(value) {
		return value
	}

	full, err := filepath.Abs(filepath.Join(o.dir, value))
	if err != nil {
		return value
	}
	if rest, ok := strings.CutPrefix(value, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if isPath || value[0] == '.' {
		return full
	}
	if _, err := os.Stat(full); err == nil {
		return full
	}
	return value
}

// OpenFile opens a file that a resolved spec names.
func OpenFile(name string) (fs.File, error) {
	if p, ok := strings.CutPrefix(name, builtinPrefix); ok {
		return experiments.Files.Open(p)
	}
	return os.Open(name)
}
