package classify_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"

	"github.com/langkern/langkern/core/classify"
)

func Example() {
	ctx := context.Background()
	c, err := classify.Open(ctx, "results/tickets", classify.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	predictions, err := c.Classify(ctx, "I was charged twice", "My parcel is late")
	if err != nil {
		log.Print(err)
		return
	}
	for _, p := range predictions {
		fmt.Printf("%s, with probability %.2f\n", p.Label, p.Probabilities[p.Label])
	}
}

// This lists the three support sentences that had most to do with an answer.
func ExampleClassifier_Predict() {
	ctx := context.Background()
	c, err := classify.Open(ctx, "results/tickets", classify.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	predictions, err := c.Predict(ctx, []classify.Input{{Text: "I was charged twice", Explain: 3}})
	if err != nil {
		log.Print(err)
		return
	}
	if predictions[0].Unreadable {
		return // There is no answer to explain.
	}
	explanation := predictions[0].Explanation
	for _, s := range explanation.Support {
		fmt.Printf("%+.2f toward %s: %s\n", s.Share, explanation.Toward, s.Text)
	}
}

// Reading a model starts no plugin.
func ExampleRead() {
	model, err := classify.Read("testdata/tickets")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Info().Labels)
	for _, s := range model.Support() {
		fmt.Printf("%.2f %s: %s\n", s.Alpha, s.Label, s.Text)
	}
	// Output:
	// [billing delivery]
	// 1.00 billing: I was charged twice.
	// 0.75 delivery: My parcel is late.
	// 0.25 delivery: (private row 1)
}

// This adds a sentence that the model got wrong, and saves the corrected model.
func ExampleModel_Refit() {
	model, err := classify.Read("results/tickets")
	if err != nil {
		log.Fatal(err)
	}
	sentences := append(model.Support(), classify.Sentence{Text: "The courier wants a fee", Label: "billing"})
	corrected, changes, err := model.Refit(context.Background(), sentences, classify.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("added:", changes.Added)

	save := func(path string, content any) {
		data, err := json.Marshal(content)
		if err != nil {
			log.Fatal(err)
		}
		if err := os.WriteFile(path, data, 0o600); err != nil {
			log.Fatal(err)
		}
	}
	public, private := corrected.Contents()
	if private != nil {
		save(classify.PrivatePath("corrected.json"), private)
	}
	save("corrected.json", public)
}
