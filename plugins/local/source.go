package local

import (
	"os"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/hub"
	"github.com/langkern/langkern/plugins/local/internal/nn"
)

// source says where a model's files are, and at what precision its weights are held. Every component of this plugin
// has these options.
type source struct {
	Model     string       `json:"model" jsonschema_extras:"$comment=path" jsonschema_description:"A name on huggingface.co, or a folder"`
	Revision  string       `json:"revision" jsonschema:"minLength=1" jsonschema_description:"A branch, tag or commit on the hub; auto is a fixed commit of a default model, and otherwise main"`
	Precision nn.Precision `json:"precision" jsonschema:"enum=w8a8,enum=float32,enum=int8" jsonschema_description:"w8a8 multiplies in 8 bits and is the fastest; float32 rounds nothing; int8 has 8-bit weights and 16-bit inputs"`
}

func (s source) isFolder() bool {
	info, err := os.Stat(s.Model)
	return err == nil && info.IsDir()
}

func (s source) check() error {
	if s.isFolder() || hub.ValidName(s.Model) {
		return nil
	}
	return plugin.Invalid("model",
		"%q is neither a folder nor a name on the hub, such as intfloat/e5-small-v2", s.Model)
}
