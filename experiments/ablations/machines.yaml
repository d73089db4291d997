# Changes one component at a time, starting from an SVM with an RBF kernel on e5-small.
name: ablations/machines
use: [ablations/sst2]

sweep:
  cases:
    rbf svm e5-small: {}
    linear: {kernel.plugin: linear}
    polynomial: {kernel.plugin: polynomial}
    laplace: {kernel.plugin: laplace}
    matern: {kernel.plugin: matern}
    ntk: {kernel.plugin: ntk}
    tfidf: {kernel.plugin: tfidf}
    ridge: {solver.plugin: ridge}
    falkon: {solver.plugin: falkon}
    smoother: {solver.plugin: smoother}
    e5-base: {features.0.embedder.model: intfloat/e5-base-v2}
    MiniLM: {features.0.embedder.model: sentence-transformers/all-MiniLM-L6-v2}
    lexical: {features.0.embedder.plugin: lexical}
  baseline: {case: rbf svm e5-small}
