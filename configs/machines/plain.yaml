# What `langkern fit` starts from: the defaults of scikit-learn's SVC, but one-vs-rest.
kernel: {plugin: rbf, gamma: scale}
solver: {plugin: svm, class_weight: none, multiclass: ovr}
search: {c: 1, folds: 5}
