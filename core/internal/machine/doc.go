// Package machine owns the kernel machine, from a text's features to the classifier that a run saves.
//
// The machine's decision function is
//
//	f(x) = Σ wᵢ k(x, xᵢ) + b
//
// where the xᵢ are labelled examples and k is a kernel. In an SVM, wᵢ = αᵢyᵢ. Embedders, kernels and solvers
// are plugins, which this package knows only as interfaces. It does everything around them, much as LIBSVM's
// svm_train and scikit-learn's GridSearchCV do around a solver.
//
// # A map
//
// A text passes through these stages. Read learner.go first, since it ties most of them together.
//
//  1. Features (features.go). [Features] embeds a text, scales each embedder's vector and joins them.
//  2. The Gram cache (kernel.go, gram.go). A [GramCache] computes each kernel value between training points
//     once. It holds them for every [FittedKernel] that the search may choose.
//  3. Binary problems (scheme.go, problem.go). A [Scheme] reduces a task with many classes to binary problems,
//     one-vs-rest or one-vs-one. It later combines their decision values into a [Prediction] (prediction.go).
//  4. The fit (learner.go, fit.go). A [Learner] sends the problems to a solver (solver.go). The result is an
//     immutable [Fit], with one [Expansion] for each problem. A chain adds one example at a time with
//     [Learner.Try], which starts from the previous solution.
//  5. The search (search.go). [Learner.Tune] chooses the kernel and C by cross-validation.
//  6. Calibration (calibrate.go). Platt's [Sigmoid] is fitted to the search's held-out decision values.
//  7. The classifier (classifier.go, explain.go). A [Classifier] is a fit reduced to its support vectors. It
//     predicts for new points, which need not be in the Gram cache.
//  8. The saved model (model.go, model_*.go). A [Model] is a classifier as plain values. It can be opened again,
//     checked against its plugins, and refitted. The package store reads and writes its files.
//  9. The head (head.go). The package head adds a user's corrections to a classifier's scores, and a confidence.
//
// # Beside that path
//
// An [Estimator] (estimator.go) opens the kernels and solvers that stages 2 to 7 need.
//
// The final fit may be averaged over chains or pruned (combine.go), and blended with the labels' own texts
// (anchors.go). Reports use confusion.go, plane.go and multipredictor.go. A run that resumes uses checkpoint.go.
// [Workload] estimates how much memory all of this takes.
package machine
