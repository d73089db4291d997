package hub

// This file lets six pinned models run offline from a cache that lacks some of their small files. Earlier releases of
// langkern read fewer of a model's files, and so downloaded fewer.

import "slices"

// knownFiles lists the files of a commit that a model can be loaded from. It leaves out the other formats of the
// weights, and the records of training.
type knownFiles struct {
	// essential files decide the model's results.
	essential []string
	// redundant files only repeat what the essential ones say, or what is the default.
	redundant []string
}

func (k knownFiles) has(name string) bool {
	return slices.Contains(k.essential, name) || slices.Contains(k.redundant, name)
}

var (
	smolLM2Files = knownFiles{
		essential: []string{
			"config.json", "generation_config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json",
		},
		redundant: []string{"merges.txt", "special_tokens_map.json", "vocab.json"},
	}
	e5Files = knownFiles{
		essential: []string{
			"1_Pooling/config.json", "config.json", "model.safetensors", "sentence_bert_config.json", "tokenizer.json",
		},
		redundant: []string{"modules.json", "special_tokens_map.json", "tokenizer_config.json", "vocab.txt"},
	}
	miniLMFiles = knownFiles{
		essential: e5Files.essential,
		redundant: slices.Concat(e5Files.redundant, []string{"config_sentence_transformers.json"}),
	}
)

// knownCommits needs no entry for a model that is pinned later, since no cache of it lacks a file.
var knownCommits = map[string]knownFiles{
	"12fd25f77366fa6b3b4b768ec3050bf629380bac": smolLM2Files, // SmolLM2-135M-Instruct
	"a10cc1512eabd3dde888204e902eca88bddb4951": smolLM2Files, // SmolLM2-360M-Instruct
	"31b70e2e869a7173562077fd711b654946d38674": smolLM2Files, // SmolLM2-1.7B-Instruct
	"ffb93f3bd4047442299a41ebb6fa998a38507c52": e5Files,      // e5-small-v2
	"f52bf8ec8c7124536f0efb74aca902b2995e5bcd": e5Files,      // e5-base-v2
	"1110a243fdf4706b3f48f1d95db1a4f5529b4d41": miniLMFiles,  // all-MiniLM-L6-v2
}

// canDoWithout reports whether a file is redundant, given the files that the cache has.
func (r *Repo) canDoWithout(name string) bool {
	files := knownCommits[r.commit]
	lacking := func(essential string) bool { return !exists(r.snapshotPath(essential)) }
	return slices.Contains(files.redundant, name) && !slices.ContainsFunc(files.essential, lacking)
}
