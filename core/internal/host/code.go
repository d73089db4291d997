package host

// This file identifies a plugin's code by the content of its files, and not by their paths. So an edit to a plugin
// gives new cache keys and run IDs, and a copy of it on another machine gives the same ones.

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/langkern/langkern/internal/checksum"
	"github.com/langkern/langkern/internal/contract"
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

// identifyCode returns the plugin's code, given the components that one of its processes has just described.
// A built-in plugin's code is what it reports. An outside plugin's is a hash of that and of its command.
func (p *plugin) identifyCode(components []contract.Description) string {
	var reported []string
	for _, component := range components {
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
	code.addList("reported", reported...)
	return code.digest()
}

// commandRecord describes a command by its words, with the content of each file in place of its path.
func commandRecord(command []string) record {
	w := codeWalker{visited: map[string]bool{}}
	runByShell := shellName.MatchString(filepath.Base(command[0]))
	for i, word := range command {
		// In a word such as --config=file, the flag and the file count apart.
		if flag, value, joined := strings.Cut(word, "="); joined && isFile(value) {
			w.record.addText("word", flag)
			word = value
		}

		interpreter := interpreterName.FindStringSubmatch(filepath.Base(word))
		switch {
		case interpreter != nil && (i == 0 || !isFolder(word)):
			w.record.addText("interpreter", interpreter[1])
		case isFile(word):
			w.addFile(word, runByShell)
		case isFolder(word) && filepath.IsAbs(word):
			w.record.addText("folder", folderName(word, command))
		default:
			w.record.addList("word", word)
			isInlineScript := runByShell && i > 0 && command[i-1] == "-c"
			if isInlineScript {
				w.addNamedFiles(word, ".")
			}
		}
	}
	return w.record
}

// folderName tells a command's folders apart. The project's own folder is called ".", since a copy of the
// project has another name. That folder is the working one, or one that holds a file of the command.
func folderName(folder string, command []string) string {
	working, _ := os.Getwd()
	isInside := func(word string) bool { return strings.HasPrefix(word, folder+string(filepath.Separator)) }
	if folder == working || slices.ContainsFunc(command, isInside) {
		return "."
	}
	return filepath.Base(folder)
}

// codeWalker adds files to a record, and follows shell scripts to the files that they name.
type codeWalker struct {
	record record
	// visited has the scripts that have been followed, by their resolved paths.
	visited map[string]bool
}

// addFile records a file's content. runByShell says that a shell runs it, whatever its name and first line.
func (w *codeWalker) addFile(path string, runByShell bool) {
	script, isScript := readScript(path)
	if !isScript {
		sum, _ := checksum.File(path) // a file that cannot be read is of no use to the plugin either
		w.record.addList("file", sum)
		return
	}

	// An installer writes the interpreter's full path into the first line, so only its name counts.
	firstLine, rest, _ := strings.Cut(script, "\n")
	if interpreter, hasShebang := strings.CutPrefix(firstLine, "#!"); hasShebang {
		for _, word := range strings.Fields(interpreter) {
			name := filepath.Base(word)
			w.record.addText("interpreter", name)
			runByShell = runByShell || shellName.MatchString(name)
		}
		script = rest
	}
	w.record.addList("script", script)

	resolved, _ := filepath.Abs(path)
	if target, err := filepath.EvalSymlinks(resolved); err == nil {
		resolved = target
	}
	isShellScript := runByShell || filepath.Ext(path) == ".sh"
	if isShellScript && !w.visited[resolved] {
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
		isSourced := slices.Contains(words, ".") || slices.Contains(words, "source")
		for i, word := range words {
			// A virtual environment's activate script holds its own path, and no code of the plugin's.
			name := filepath.Base(word)
			if interpreterName.MatchString(name) || name == "activate" {
				continue
			}

			candidates := []string{filepath.Join(folder, word), word}
			isProgram := (i > 0 && words[i-1] == "exec") || strings.HasPrefix(word, outsidePrefix)
			if isProgram {
				onPath, _ := exec.LookPath(word)
				candidates = append(candidates, onPath)
			}
			if found := slices.IndexFunc(candidates, isFile); found >= 0 {
				w.addFile(candidates[found], isSourced)
			}
		}
	}
}

// readScript returns a file's content, if it is short and is text.
func readScript(path string) (script string, isScript bool) {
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
