package host

// This file identifies a plugin's code by the content of its files, wherever they lie.

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/langkern/langkern/internal/checksum"
)

// longestScript bounds what is read as a script, in bytes. A larger file is only hashed.
const longestScript = 1 << 20

var (
	// interpreterName matches programs that only run other programs. They count by name, since their own
	// bytes differ between machines that give the same results.
	interpreterName = regexp.MustCompile(
		`^(python|pypy|sh|bash|dash|zsh|ksh|env|uv|uvx|conda|micromamba|poetry|go|node|ruby|perl)[0-9.]*(\.exe)?$`)
	shellName = regexp.MustCompile(`^(ba|da|z|k)?sh$`)

	shellComment = regexp.MustCompile(`(?m)(^|\s)#.*$`)
	// shellOutput matches a redirection to a file, which a script writes and does not run.
	shellOutput = regexp.MustCompile(`(>+|\btee(\s+-a)?\s)\s*("[^"]*"|\$\([^)]*\)|[^\s;|&])+`)
	// shellFolder matches what a script puts before a path to find its own folder, such as "$(dirname "$0")/".
	shellFolder = regexp.MustCompile(`(\$\w+|[)}` + "`" + `])"?/`)
	shellWord   = regexp.MustCompile(`[^\s"'=;|&<>(){}` + "`" + `]+`)
)

// codeOf identifies the code of a plugin that has just started and described itself.
func codeOf(p *process) string {
	var reported []string
	for _, component := range p.components {
		if component.Code != "" {
			reported = append(reported, component.Code)
		}
	}
	slices.Sort(reported)
	reported = slices.Compact(reported)
	if p.builtin {
		return strings.Join(reported, " ")
	}
	code := commandRecord(p.command)
	code.list("reported", reported)
	return code.digest()
}

// checkCode stops a later life of a plugin if its code has been edited, since its results would be stored as
// those of the code that it first had.
func (p *process) checkCode(ctx context.Context, later *life) error {
	if p.code == "" {
		return nil // this is its first life
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	_, components, err := later.client.Describe(ctx)
	if err == nil && codeOf(&process{builtin: p.builtin, command: p.command, components: components}) != p.code {
		err = fmt.Errorf("plugin %s had to be restarted, and its code has changed meanwhile; run again", p.name)
	}
	if err != nil {
		later.stop()
	}
	return err
}

// commandRecord describes a command by its words, with the content of a file in place of its path.
func commandRecord(command []string) record {
	walker := codeWalker{visited: map[string]bool{}}
	runByShell := shellName.MatchString(filepath.Base(command[0]))
	for i, word := range command {
		if flag, value, joined := strings.Cut(word, "="); joined && isFile(value) {
			walker.record.text("word", flag)
			word = value
		}
		switch name := interpreterName.FindStringSubmatch(filepath.Base(word)); {
		case name != nil && (i == 0 || !isFolder(word)):
			walker.record.text("interpreter", name[1])
		case isFile(word):
			walker.addFile(word, runByShell)
		case isFolder(word) && filepath.IsAbs(word):
			walker.record.text("folder", folderName(word, command))
		default:
			walker.record.list("word", []string{word})
			if runByShell && i > 0 && command[i-1] == "-c" {
				walker.addNamedFiles(word, ".")
			}
		}
	}
	return walker.record
}

// folderName tells a command's folders apart. The project's own folder has no name, since a copy has another.
func folderName(folder string, command []string) string {
	working, _ := os.Getwd()
	inside := func(word string) bool { return strings.HasPrefix(word, folder+string(filepath.Separator)) }
	if folder == working || slices.ContainsFunc(command, inside) {
		return "."
	}
	return filepath.Base(folder)
}

// codeWalker records files, and follows shell scripts to the files that they name.
type codeWalker struct {
	record  record
	visited map[string]bool
}

func (w *codeWalker) addFile(path string, runByShell bool) {
	script, isScript := readScript(path)
	if !isScript {
		sum, _ := checksum.File(path) // a file that cannot be read is of no use to the plugin either
		w.record.list("file", []string{sum})
		return
	}
	// An installer writes the interpreter's full path into the first line, so only its name counts.
	if first, rest, _ := strings.Cut(script, "\n"); strings.HasPrefix(first, "#!") {
		for _, word := range strings.Fields(first[len("#!"):]) {
			w.record.text("interpreter", filepath.Base(word))
			runByShell = runByShell || shellName.MatchString(filepath.Base(word))
		}
		script = rest
	}
	w.record.list("script", []string{script})

	resolved, _ := filepath.Abs(path)
	if target, err := filepath.EvalSymlinks(resolved); err == nil {
		resolved = target
	}
	if (runByShell || filepath.Ext(path) == ".sh") && !w.visited[resolved] {
		w.visited[resolved] = true
		w.addNamedFiles(script, filepath.Dir(resolved))
	}
}

// addNamedFiles records the files that a shell script in a folder runs or reads, as far as its text shows.
func (w *codeWalker) addNamedFiles(script, folder string) {
	script = shellComment.ReplaceAllString(script, " ")
	script = shellOutput.ReplaceAllString(script, " ")
	script = shellFolder.ReplaceAllString(script, " ./")
	for line := range strings.Lines(script) {
		words := shellWord.FindAllString(line, -1)
		sourced := slices.Contains(words, ".") || slices.Contains(words, "source")
		for i, word := range words {
			candidates := []string{filepath.Join(folder, word), word}
			if (i > 0 && words[i-1] == "exec") || strings.HasPrefix(word, outsidePrefix) {
				onPath, _ := exec.LookPath(word)
				candidates = append(candidates, onPath)
			}
			found := slices.IndexFunc(candidates, isFile)
			// A virtual environment's activate script holds its own path, and no code of the plugin's.
			if found >= 0 && !interpreterName.MatchString(filepath.Base(word)) && filepath.Base(word) != "activate" {
				w.addFile(candidates[found], sourced)
			}
		}
	}
}

// readScript returns a file's content, if it is short and is text.
func readScript(path string) (string, bool) {
	if info, err := os.Stat(path); err != nil || info.Size() > longestScript {
		return "", false
	}
	content, err := os.ReadFile(path)
	return string(content), err == nil && bytes.IndexByte(content, 0) < 0
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
