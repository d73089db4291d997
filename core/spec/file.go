package spec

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
	// builtin begins the path of a file among the built-in experiments.
	builtin      = "builtin:"
	maxFileBytes = 4 << 20
)

// file is a spec or part, on disk or built in.
type file struct {
	name, id, dir string
	open          func() (fs.File, error)
}

func (f file) read() ([]byte, error) {
	r, err := f.open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.Close() }()
	data, err := io.ReadAll(io.LimitReader(r, maxFileBytes+1))
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("a spec may have at most %d MB", maxFileBytes>>20)
	}
	return data, err
}

// find looks in dir, then among the built-in parts and experiments.
func find(name, dir string) (file, bool) {
	if !strings.HasPrefix(dir, builtin) {
		for _, extension := range []string{"", ".yaml", ".yml"} {
			p := name + extension
			if !filepath.IsAbs(p) {
				p = filepath.Join(dir, p)
			}
			if info, err := os.Stat(p); err == nil && !info.IsDir() {
				id, _ := filepath.Abs(p)
				return file{name: p, id: id, dir: filepath.Dir(p), open: func() (fs.File, error) { return os.Open(p) }}, true
			}
		}
	}
	if f, ok := findIn(configs.Files, name); ok {
		return f, true
	}
	return findIn(experiments.Files, name)
}

func findIn(files fs.FS, name string) (file, bool) {
	p := strings.TrimSuffix(name, ".yaml") + ".yaml"
	_, err := fs.Stat(files, p)
	return file{name: builtin + p, id: builtin + p, dir: builtin + path.Dir(p), open: func() (fs.File, error) { return files.Open(p) }}, err == nil
}

// Experiments lists the built-in experiments.
func Experiments() []string { return names(experiments.Files) }

// Parts lists the built-in parts.
func Parts() []string { return names(configs.Files) }

func names(files fs.FS) (out []string) {
	_ = fs.WalkDir(files, ".", func(p string, _ fs.DirEntry, _ error) error {
		if name, ok := strings.CutSuffix(p, ".yaml"); ok {
			out = append(out, name)
		}
		return nil
	})
	return out
}

// locate returns a path that a value names in a form that holds from any folder. A value that may
// also be something else, such as a model's name, changes only if it exists or begins with a dot.
func (o origin) locate(value string, isPath bool) string {
	if dir, ok := strings.CutPrefix(o.dir, builtin); ok && isPath && !strings.HasPrefix(value, builtin) {
		return builtin + path.Join(dir, value)
	} else if ok || value == "" || filepath.IsAbs(value) || strings.HasPrefix(value, builtin) {
		return value
	}
	full, err := filepath.Abs(filepath.Join(o.dir, value))
	if home, e := os.UserHomeDir(); e == nil && strings.HasPrefix(value, "~/") {
		full, isPath = filepath.Join(home, value[2:]), true
	}
	if _, missing := os.Stat(full); err == nil && (isPath || missing == nil || value[0] == '.') {
		return full
	}
	return value
}

// OpenFile opens a file that a resolved spec names.
func OpenFile(name string) (fs.File, error) {
	if p, ok := strings.CutPrefix(name, builtin); ok {
		return experiments.Files.Open(p)
	}
	return os.Open(name)
}
