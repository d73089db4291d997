# The settings that `langkern fit` starts from. They are the defaults of scikit-learn's SVC, but with one-vs-rest.
kernel: {plugin: rbf, gamma: scale}
solver: {plugin: svm, class_weight: none, multiclass: ovr}
search: {c: 1, folds: 5}
