package dataset

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/hub"
)

// knownSet is a public data set that a spec can name.
type knownSet struct {
	// folder is its place under $LANGKERN_DATA.
	folder string
	// remote is its folder within nyu-mll/glue on the Hugging Face hub. It is empty if the set is not downloaded.
	remote string
	// parquet names the text columns of the hub's files.
	parquet []string
	// original is the layout of its authors' own files.
	original layout
	// names says what each value of the label column means.
	names map[string]string
	// splits has the SHA-256 of each split's file on the hub. Where that is empty, the hub's own checksum is trusted.
	splits map[string]string
}

var knownSets = map[string]knownSet{
	"glue/cola": {
		folder:  "glue/CoLA",
		remote:  "cola",
		parquet: []string{"sentence"},
		original: layout{
			noQuoting: true,
			columns:   []string{"sentence", "label"},
			header:    []string{"source", "label", "mark", "sentence"},
		},
		names: map[string]string{"0": "unacceptable", "1": "acceptable"},
		splits: map[string]string{
			"train":      "2e7538afa2000e63f5343f16a758d75c452661a384208399d2035cd2fce45c33",
			"validation": "c14b7219a7d9f9fe3dd291fd000f6623ee413805eb108c9c49578ed50873e4ba",
		},
	},
	"glue/sst2": {
		folder:   "glue/SST-2",
		remote:   "sst2",
		parquet:  []string{"sentence"},
		original: layout{noQuoting: true, columns: []string{"sentence", "label"}},
		names:    map[string]string{"0": "negative", "1": "positive"},
		splits: map[string]string{
			"train":      "66a253e67968acfabcbe49dbe9da964b42ac1c851c40ab760e8c8942efdb3229",
			"validation": "a1371f3b3a7b0bcefa8388799a9359dc3ce76c349cc0079507a7991364fd2a9b",
		},
	},
	"glue/mrpc": {
		folder:   "glue/MRPC",
		remote:   "mrpc",
		parquet:  []string{"sentence1", "sentence2"},
		original: layout{noQuoting: true, columns: []string{"#1 String", "#2 String", "Quality"}},
		names:    map[string]string{"0": "not_equivalent", "1": "equivalent"},
		splits: map[string]string{
			"train":      "61fd41301e0e244b0420c4350a170c8e7cf64740335fc875a4af2d79af0df0af",
			"validation": "33c007dbf5bfa8463d87a13e6226df8c0fcf2596c2cd39d0f3bb79754e00f50f",
		},
	},
	"glue/qqp": {
		folder:   "glue/QQP",
		remote:   "qqp",
		parquet:  []string{"question1", "question2"},
		original: layout{noQuoting: true, columns: []string{"question1", "question2", "is_duplicate"}},
		names:    map[string]string{"0": "not_duplicate", "1": "duplicate"},
		splits: map[string]string{
			"train":      "",
			"validation": "efd86a539c412d74874ee451573d7bd142f56c47fe36de033b9f367d8bb0fa71",
		},
	},
	"glue/stsb": {
		folder:   "glue/STS-B",
		remote:   "stsb",
		parquet:  []string{"sentence1", "sentence2"},
		original: layout{noQuoting: true, columns: []string{"sentence1", "sentence2", "score"}},
		splits: map[string]string{
			"train":      "bbd93bbb988fd18437e02185fe3b2bd9a18350376c392e7820de9df1b247ed1f",
			"validation": "152de7cf1fa34ee4df1c243bd209b02ade21a1d5c4fb3b7da5240f78e4000aa9",
		},
	},
	"glue/mnli": {
		folder:   "glue/MNLI",
		remote:   "mnli",
		parquet:  []string{"premise", "hypothesis"},
		original: layout{noQuoting: true, columns: []string{"sentence1", "sentence2", "gold_label"}},
		names:    map[string]string{"0": "entailment", "1": "neutral", "2": "contradiction"},
		splits: map[string]string{
			"train":                 "",
			"validation_matched":    "7f918c09d9c35446b8e8f06a5672f8ab704e2897fecbf52e2e154141f3d7c421",
			"validation_mismatched": "04aba92823a954be36fe1b69b61eed334c9eb1009daba0dd79f69d77b87c535c",
		},
	},
	"glue/qnli": {
		folder:   "glue/QNLI",
		remote:   "qnli",
		parquet:  []string{"question", "sentence"},
		original: layout{noQuoting: true, columns: []string{"question", "sentence", "label"}},
		names:    map[string]string{"0": "entailment", "1": "not_entailment"},
		splits: map[string]string{
			"train":      "",
			"validation": "e69311b81dc65589286091d9905a27617a90436dd215c7a59832fa8f4f336169",
		},
	},
	"glue/rte": {
		folder:   "glue/RTE",
		remote:   "rte",
		parquet:  []string{"sentence1", "sentence2"},
		original: layout{noQuoting: true, columns: []string{"sentence1", "sentence2", "label"}},
		names:    map[string]string{"0": "entailment", "1": "not_entailment"},
		splits: map[string]string{
			"train":      "a6252ab17015d718f6de1effe0980f7b158df63e3d16207cd8bd396b608e5147",
			"validation": "fb2aa2e04f551133ba663617a15ae133dc22b0f6a969bc0629b5ea6003ee9cf8",
		},
	},
	"glue/wnli": {
		folder:   "glue/WNLI",
		remote:   "wnli",
		parquet:  []string{"sentence1", "sentence2"},
		original: layout{noQuoting: true, columns: []string{"sentence1", "sentence2", "label"}},
		names:    map[string]string{"0": "not_entailment", "1": "entailment"},
		splits: map[string]string{
			"train":      "",
			"validation": "",
		},
	},
	"ag_news": {
		folder: "ag_news",
		original: layout{
			columns: []string{"title", "description", "label"},
			joined:  true,
			header:  []string{"label", "title", "description"},
		},
		names:  map[string]string{"1": "world", "2": "sports", "3": "business", "4": "science"},
		splits: map[string]string{"train": "", "test": ""},
	},
	"banking77": {
		folder:   "banking77",
		original: layout{columns: []string{"text", "category"}},
		splits:   map[string]string{"train": "", "test": ""},
	},

	"suite/ag_news":              suiteSet("ag_news"),
	"suite/banking77":            suiteSet("banking77"),
	"suite/clickbait":            suiteSet("clickbait"),
	"suite/financial_phrasebank": suiteSet("financial_phrasebank"),
	"suite/goemotions":           suiteSet("goemotions"),
	"suite/sib200_spanish":       suiteSet("sib200_spanish"),
	"suite/stackoverflow":        suiteSet("stackoverflow"),
	"suite/youtube_spam":         suiteSet("youtube_spam"),
}

// suiteSet is one of the eight tasks that the defaults are scored on. Its pool has rows to use without their labels.
func suiteSet(name string) knownSet {
	return knownSet{
		folder:   "suite/" + name,
		original: layout{columns: []string{"text", "label"}},
		splits:   map[string]string{"pool": "", "test": ""},
	}
}

// trainSampleFile may stand in for a GLUE task's large training set. Shi and Lipani (2023) published such samples.
const trainSampleFile = "train_sample.json"

var trainSampleLayout = layout{columns: []string{"text_a", "text_b", "label"}}

// findSplit returns the path of a split's file. It looks under $LANGKERN_DATA if that is set, and otherwise downloads
// the file. For a download, it also returns the checksum that the file must have.
func (r Reader) findSplit(ctx context.Context, set knownSet, split string) (name, publishedSum string, err error) {
	files := []string{split + ".csv"}
	if set.remote != "" {
		hubFile := split + "-00000-of-00001.parquet"
		originalFile := strings.Replace(split, "validation", "dev", 1) + ".tsv"
		files = []string{hubFile, originalFile}
		if split == "train" {
			files = append(files, trainSampleFile)
		}
	}
	wanted := path.Join(set.folder, strings.Join(files, " or "))

	if root := r.Getenv("LANGKERN_DATA"); root != "" {
		for _, file := range files {
			name = filepath.Join(root, set.folder, file)
			if _, err := os.Stat(name); err == nil {
				return name, "", nil
			}
		}
		return "", "", fmt.Errorf("LANGKERN_DATA is %s, which has no %s", root, wanted)
	}
	if set.remote == "" {
		return "", "", fmt.Errorf(
			"this data set is not downloaded; set LANGKERN_DATA to a folder that has its authors' %s", wanted)
	}

	repo := hub.New(r.Getenv).Dataset("nyu-mll/glue", "main", func(file string, done, total int64) {
		if r.Progress != nil {
			r.Progress(contract.Progress{What: "nyu-mll/glue " + file, Done: done, Total: total})
		}
	})
	name, err = repo.File(ctx, set.remote+"/"+files[0])
	if err != nil {
		return "", "", fmt.Errorf("%w\nTo use a copy, set LANGKERN_DATA to a folder that has %s", err, wanted)
	}
	return name, set.splits[split], nil
}
