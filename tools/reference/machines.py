"""Record what scikit-learn and SciPy compute, for the tests of kernels, solvers, metrics and paired tests.

It writes kernels.json, machines.json, metrics.json and paired.json beside the tests that read them. Run it
from the repository's root. With LANGKERN_DATA set, it also fits the exact SVM to all of a1a.t.
"""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import scipy
import sklearn
from scipy import stats
from scipy.special import gamma as gamma_function
from scipy.special import kv
from scipy.stats import pearsonr, spearmanr
from sklearn import metrics
from sklearn.datasets import load_svmlight_file
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ExpSineSquared, Matern
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import pairwise
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVC, SVR, OneClassSVM

Case = dict[str, Any]

TEXTS = ["The cat sat on the mat.", "A dog sat; the DOG barked", "Crème brûlée, 2 of them", "the the the", "ab"]
GAMMA = 0.3
C = 4.0
# These are GAMMA and C in the terms of a Gaussian process, and of ridge regression.
RBF_LENGTH = (2 * GAMMA) ** -0.5
RIDGE = 1 / (2 * C)


def exact_normals(rng: Any, *shape: int) -> Any:
    """Return normal draws that are rounded to multiples of 1/64, which makes them exact in float32."""
    return np.round(rng.normal(size=shape) * 64) / 64


def vector_kernel_cases(rng: Any) -> list[Case]:
    """Each case has a kernel's options, and its Gram matrix. The kernel is fitted to the first few of the vectors."""
    fitted = exact_normals(rng, 6, 3)
    x = np.vstack([fitted, exact_normals(rng, 3, 3)])
    distances = pairwise.euclidean_distances(x)
    median = np.median(distances[np.triu_indices(len(fitted), 1)])
    scale_gamma = SVC().fit(fitted, np.arange(len(fitted)) % 2)._gamma
    periodic = np.prod([ExpSineSquared(1.3, 1.7)(column[:, None]) for column in x.T], axis=0)
    nystroem = Nystroem(gamma=GAMMA, n_components=len(fitted)).fit(fitted).transform(x)

    rbf = {"plugin": "rbf", "gamma": GAMMA}
    matern = {"plugin": "matern", "length": 2}
    grams = [
        ({"plugin": "linear"}, pairwise.linear_kernel(x)),
        ({"plugin": "polynomial"}, pairwise.polynomial_kernel(x, gamma=1)),
        ({"plugin": "polynomial", "degree": 2, "offset": 0.5}, pairwise.polynomial_kernel(x, None, 2, 1, 0.5)),
        (rbf, pairwise.rbf_kernel(x, gamma=GAMMA)),
        ({"plugin": "rbf", "gamma": "auto"}, pairwise.rbf_kernel(x)),
        ({"plugin": "rbf"}, pairwise.rbf_kernel(x, gamma=scale_gamma)),
        ({"plugin": "rbf", "gamma": "median"}, RBF(median)(x)),
        ({"plugin": "laplace"}, Matern(median, nu=0.5)(x)),
        ({"plugin": "laplace", "sigma": 2, "norm": "l1"}, pairwise.laplacian_kernel(x, gamma=0.5)),
        *(({"plugin": "matern", "nu": nu, "length": 2}, Matern(2, nu=nu)(x)) for nu in (0.8, 1.5, 2.5, 4)),
        *(({"plugin": "matern", "nu": nu, "length": 2}, bessel_matern(distances, nu, 2)) for nu in (0.05, 1, 60)),
        ({"plugin": "periodic", "period": 1.7, "length": 1.3}, periodic),
        ({"plugin": "attention", "temperature": 3}, np.exp(x @ x.T / 3)),
        ({"plugin": "sum", "kernels": [rbf, matern]}, (RBF(RBF_LENGTH) + Matern(2))(x)),
        ({"plugin": "product", "kernels": [rbf, matern]}, (RBF(RBF_LENGTH) * Matern(2))(x)),
        ({"plugin": "scale", "factor": 2.5, "kernel": rbf}, (2.5 * RBF(RBF_LENGTH))(x)),
        ({"plugin": "nystrom", "kernel": rbf}, nystroem @ nystroem.T),
    ]
    return [
        {"kernel": kernel, "vectors": x.tolist(), "fitted": len(fitted), "gram": gram.tolist()}
        for kernel, gram in grams
    ]


def bessel_matern(distances: Any, nu: float, length: float) -> Any:
    """Return the Matérn kernel from its definition. It is 1 at the distance 0, where the formula is undefined."""
    positive = distances > 0
    z = np.sqrt(2 * nu) * np.where(positive, distances, 1) / length
    return np.where(positive, 2 ** (1 - nu) * z**nu * kv(nu, z) / gamma_function(nu), 1)


def text_kernel_cases() -> list[Case]:
    words = TfidfVectorizer(token_pattern=r"\w+").fit_transform(TEXTS)
    trigrams = CountVectorizer(analyzer="char", ngram_range=(3, 3)).fit_transform(TEXTS)
    grams = [
        ({"plugin": "tfidf"}, pairwise.linear_kernel(words)),
        ({"plugin": "spectrum"}, pairwise.cosine_similarity(trigrams)),
        ({"plugin": "spectrum", "normalize": False}, pairwise.linear_kernel(trigrams)),
    ]
    return [{"kernel": kernel, "texts": TEXTS, "fitted": len(TEXTS), "gram": gram.tolist()} for kernel, gram in grams]


class Problem:
    """Points in four clusters, with targets for each kind of machine."""

    def __init__(self, rng: Any) -> None:
        train_rows = 60
        classes = rng.choice(4, size=train_rows + 12, p=[0.4, 0.3, 0.15, 0.15])
        points = exact_normals(rng, len(classes), 4) + 1.5 * np.eye(4)[classes]
        self.train = points[:train_rows]
        self.test = points[train_rows:]
        self.binary = np.where(classes[:train_rows] == 1, 1, -1)
        self.multiclass = classes[:train_rows] + 3
        signal = np.sin(self.train[:, 0]) + self.train[:, 1] / 2 + 2
        self.continuous = np.round(signal * 64) / 64 + exact_normals(rng, train_rows) / 8

    def case(self, overrides: str, y: Any, **answers: Any) -> Case:
        """Return the overrides for `langkern fit`, its two files, and the expected answers for the second."""
        return {
            "sets": f"kernel.gamma={GAMMA} search.c={C} {overrides}".split(),
            "train": libsvm_text(y, self.train),
            # The test file needs some targets, but the answers do not depend on them.
            "test": libsvm_text(y[: len(self.test)], self.test),
            **{name: np.asarray(values).tolist() for name, values in answers.items()},
        }


def libsvm_text(y: Any, x: Any) -> str:
    lines = []
    for target, row in zip(y, x, strict=True):
        features = " ".join(f"{j + 1}:{value}" for j, value in enumerate(row))
        lines.append(f"{target} {features}\n")
    return "".join(lines)


def make_svc(**options: Any) -> Any:
    return SVC(C=C, gamma=GAMMA, tol=1e-8, **options)


def dual_objective(svm: Any, linear_term: Callable[[Any], float]) -> float:
    """Return linear_term(w) - w·K·w / 2, for a fitted machine's signed weights w."""
    w = svm.dual_coef_[0]
    gram = pairwise.rbf_kernel(svm.support_vectors_, gamma=GAMMA)
    return float(linear_term(w) - w @ gram @ w / 2)


def binary_case(p: Problem, overrides: str, **options: Any) -> Case:
    svm = make_svc(**options).fit(p.train, p.binary)
    return p.case(
        overrides,
        p.binary,
        objective=dual_objective(svm, lambda w: abs(w).sum()),
        decisions=svm.decision_function(p.test),
        predictions=svm.predict(p.test),
    )


def one_vs_rest_case(p: Problem) -> Case:
    svm = OneVsRestClassifier(make_svc(class_weight="balanced")).fit(p.train, p.multiclass)
    ordered = np.sort(svm.decision_function(p.test))
    best, second = ordered[:, -1], ordered[:, -2]
    decisions = np.minimum(best, -second)
    return p.case("solver.class_weight=balanced", p.multiclass, predictions=svm.predict(p.test), decisions=decisions)


def one_vs_one_case(p: Problem) -> Case:
    svm = make_svc(decision_function_shape="ovo").fit(p.train, p.multiclass)
    predictions = svm.predict(p.test)
    return p.case("solver.multiclass=ovo", p.multiclass, predictions=predictions, support_vectors=len(svm.support_))


def svr_case(p: Problem) -> Case:
    y = p.continuous
    svm = SVR(C=C, gamma=GAMMA, epsilon=0.2, tol=1e-8).fit(p.train, y)
    objective = dual_objective(svm, lambda w: w @ y[svm.support_] - 0.2 * abs(w).sum())
    return p.case("solver.plugin=svr solver.epsilon=0.2", y, decisions=svm.predict(p.test), objective=objective)


def one_class_case(p: Problem) -> Case:
    svm = OneClassSVM(gamma=GAMMA, nu=0.3, tol=1e-8).fit(p.train)
    return p.case(
        "solver.plugin=one-class solver.nu=0.3",
        p.binary,
        decisions=svm.decision_function(p.test),
        predictions=svm.predict(p.test),
        objective=dual_objective(svm, lambda _: 0),
    )


def ridge_cases(p: Problem) -> list[Case]:
    def ridge(y: Any) -> Any:
        return KernelRidge(alpha=RIDGE, kernel="rbf", gamma=GAMMA).fit(p.train, y).predict(p.test)

    y = p.continuous
    return [
        p.case("solver.plugin=ridge", p.binary, decisions=ridge(p.binary), predictions=np.sign(ridge(p.binary))),
        p.case("solver.plugin=ridge solver.center=true", y, decisions=ridge(y - y.mean()) + y.mean()),
        p.case("solver.plugin=falkon", y, decisions=ridge(y)),
    ]


def gaussian_process_case(p: Problem) -> Case:
    process = GaussianProcessRegressor(RBF(RBF_LENGTH), alpha=RIDGE, optimizer=None).fit(p.train, p.continuous)
    mean, deviation = process.predict(p.test, return_std=True)
    return p.case("solver.plugin=gp", p.continuous, decisions=mean, variances=deviation**2)


def smoother_case(p: Problem) -> Case:
    smoother = KNeighborsRegressor(len(p.train), weights=lambda distance: np.exp(-GAMMA * distance**2))
    smoother.fit(p.train, p.continuous)
    return p.case("solver.plugin=smoother", p.continuous, decisions=smoother.predict(p.test))


def machine_cases(rng: Any) -> list[Case]:
    p = Problem(rng)
    return [
        binary_case(p, ""),
        binary_case(p, "solver.class_weight=balanced", class_weight="balanced"),
        binary_case(p, "solver.class_weight.1=0.25", class_weight={1: 0.25}),
        one_vs_rest_case(p),
        one_vs_one_case(p),
        svr_case(p),
        one_class_case(p),
        *ridge_cases(p),
        gaussian_process_case(p),
        smoother_case(p),
    ]


def metric_cases(rng: Any) -> list[Case]:
    gold = rng.integers(3, size=40)
    noise = rng.integers(-2, 3, size=40)
    labels = np.clip(gold + noise // 2, 0, 2)
    scores = gold + noise / 2  # these have many ties
    members = (gold == 2).astype(int)

    def case(task_type: str, truth: Any, predicted: Any, **values: float) -> Case:
        return {"type": task_type, "gold": truth.tolist(), "predicted": predicted.tolist(), "metrics": values}

    return [
        case(
            "classification",
            gold,
            labels,
            accuracy=metrics.accuracy_score(gold, labels),
            f1=metrics.f1_score(gold, labels, labels=[2], average="macro"),
            macro_f1=metrics.f1_score(gold, labels, average="macro"),
            mcc=metrics.matthews_corrcoef(gold, labels),
        ),
        case(
            "regression",
            gold,
            scores,
            pearson=pearsonr(gold, scores).statistic,
            spearman=spearmanr(gold, scores).statistic,
        ),
        case("one-class", members, scores, auc=metrics.roc_auc_score(members, scores)),
    ]


def noisy_predictions(rng: np.random.Generator, metric: str, gold: Any, repeats: int, error: float) -> Any:
    """Return a row of predictions for each repeat."""
    shape = (repeats, len(gold))
    if metric == "pearson":
        return (gold + rng.normal(scale=3 * error, size=shape)).round(3)
    return np.where(rng.random(shape) < error, 1 - gold, gold)


def score_rows(metric: str, gold: Any, predictions: Any, rows: Any) -> Any:
    """Return each repeat's score on a list of rows, or on each of several lists."""
    truth = gold[rows]
    predicted = predictions[:, rows]
    if metric == "pearson":
        return np.asarray(pearsonr(truth, predicted, axis=-1).statistic)
    if metric == "f1":
        return np.asarray(2 * (truth * predicted).sum(-1) / (truth + predicted).sum(-1))
    return np.asarray((truth == predicted).mean(-1))


def welch_t(components: list[tuple[float, int]]) -> Any:
    """Return the t distribution for a sum of variances, each with its degrees of freedom (Welch-Satterthwaite)."""
    total = sum(variance for variance, _ in components)
    freedom = total**2 / sum(variance * variance / n for variance, n in components)
    return stats.t(freedom, scale=total**0.5)


def paired_case(rng: np.random.Generator, metric: str, rows: int, repeats: int, same_seeds: bool) -> Case:
    """Compare two systems, a and b, on the same rows."""
    gold = rng.normal(size=rows).round(3) if metric == "pearson" else rng.integers(2, size=rows)
    a = noisy_predictions(rng, metric, gold, repeats, error=0.2)
    b = noisy_predictions(rng, metric, gold, repeats, error=0.27)

    def mean_difference(sample: Any, axis: int) -> Any:
        return score_rows(metric, gold, a, sample).mean(0) - score_rows(metric, gold, b, sample).mean(0)

    all_rows = np.arange(rows)
    bootstrap = stats.bootstrap(
        (all_rows,), mean_difference, vectorized=True, n_resamples=50_000, batch=2000, method="percentile", rng=rng
    )

    # The difference varies with the choice of rows and, if there are repeats, with the seeds.
    scores_a = score_rows(metric, gold, a, all_rows)
    scores_b = score_rows(metric, gold, b, all_rows)
    components = [(bootstrap.standard_error**2, rows - 1)]
    if repeats > 1:
        samples = [scores_a - scores_b] if same_seeds else [scores_a, scores_b]
        components += [(stats.sem(sample) ** 2, repeats - 1) for sample in samples]
    t = welch_t(components)
    difference = scores_a.mean() - scores_b.mean()

    case = {
        "metric": metric,
        "gold": gold.tolist(),
        "a": a.tolist(),
        "b": b.tolist(),
        "sameseeds": same_seeds,
        "percentiles": list(bootstrap.confidence_interval),
        "difference": difference,
        "half": t.ppf(0.975),
        "p": 2 * t.sf(abs(difference)),
    }
    if metric != "pearson":
        lead = (a == gold).sum(0) - (b == gold).sum(0)
        case["mcnemar"] = stats.binomtest(int((lead > 0).sum()), int((lead != 0).sum())).pvalue
    if metric == "accuracy" and repeats == 1:
        case["ttest"] = stats.ttest_rel(1.0 * (a[0] == gold), 1.0 * (b[0] == gold)).pvalue
    return case


def paired_cases(rng: np.random.Generator) -> list[Case]:
    designs = [(300, 1, True), (60, 1, True), (200, 3, True), (200, 3, False)]
    return [
        paired_case(rng, metric, rows, repeats, same_seeds)
        for metric in ("accuracy", "f1", "pearson")
        for rows, repeats, same_seeds in designs
    ]


def adult_cases(folder: Path) -> list[Case]:
    train_x, train_y = load_svmlight_file(folder / "a1a.t", n_features=123)
    test_x, test_y = load_svmlight_file(folder / "a1a", n_features=123)
    svm = SVC(C=1, gamma="scale", cache_size=2000).fit(train_x.toarray(), train_y)
    return [{"train": "a1a.t", "test": "a1a", "accuracy": svm.score(test_x.toarray(), test_y)}]


def save(path: str, cases: list[Case]) -> None:
    """Write one case on each line, so that a change shows in a diff."""
    lines = ",\n".join(map(json.dumps, cases))
    Path(path).parent.mkdir(exist_ok=True)
    versions = f'"scikit-learn": "{sklearn.__version__}", "scipy": "{scipy.__version__}"'
    Path(path).write_text(f'{{{versions}, "cases": [\n{lines}\n]}}\n')


def main() -> None:
    kernel_cases = vector_kernel_cases(np.random.default_rng(1)) + text_kernel_cases()
    save("plugins/kernels/testdata/kernels.json", kernel_cases)
    save("core/internal/e2e/testdata/machines.json", machine_cases(np.random.default_rng(2)))
    save("core/internal/stats/testdata/metrics.json", metric_cases(np.random.default_rng(3)))
    save("core/internal/stats/testdata/paired.json", paired_cases(np.random.default_rng(4)))
    if "LANGKERN_DATA" in os.environ:
        save("core/internal/e2e/testdata/adult.json", adult_cases(Path(os.environ["LANGKERN_DATA"]) / "libsvm"))


if __name__ == "__main__":
    main()
