// Package thinking keeps a reply out of a model's thinking, when langkern begins that reply itself.
package thinking

import "strings"

// Closing returns the text that ends the thinking which a chat template has opened at the end of a prompt. It is
// empty if the template has opened none. Some templates open it whatever they are told.
func Closing(prompt string) string {
	if strings.HasSuffix(strings.TrimSpace(prompt), "<think>") {
		return "\n</think>\n\n"
	}
	return ""
}
