// Package classify uses a classifier that langkern has saved, from a Go program.
//
//	c, err := classify.Open(ctx, "results/tickets", classify.Options{})
//	if err != nil {
//		return err
//	}
//	defer c.Close()
//	predictions, err := c.Classify(ctx, "I was charged twice")
//
// # How it works
//
// A saved model is a list of labelled sentences, its support sentences, each with a vector and a weight. To classify
// a text, a [Classifier] embeds it, compares it with each support sentence through a kernel, and adds up the
// weighted results. The language model that wrote the sentences is not needed.
//
// The embedders and the kernel run as plugins, in processes of the langkern executable. So that must be on the
// PATH, or be named in [Options]. Opening a classifier starts those processes and loads their weights, so open it
// once and share it between goroutines.
//
// # Explaining an answer
//
// A decision value is a sum over the support sentences. Set [Input.Explain] and call [Classifier.Predict] to get
// the nearest sentences for the answer and for its rival, with what each added. [Input.Words] adds the text's own
// words.
//
// # Correcting a model
//
// [Read] gives a [Model] without starting anything. Take its sentences from [Model.Support], then relabel, remove or
// add some, and pass them to [Model.Refit]. That returns a new model, which [Model.Open] opens and
// [Model.Contents] lets you save. A [Pool] finds the texts that are most worth labelling.
//
// # Errors
//
// An error in the model's own files is a [*ModelError]. One that wraps [ErrInput] is about the texts that you gave.
// A model may name commands to start and services to send texts to. One that came from another machine is therefore
// refused with [ErrUntrusted], until you set [Options.Trust].
package classify
