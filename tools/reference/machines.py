"""Record what scikit-learn and SciPy compute, for the tests of kernels, solvers, metrics and paired tests.

Writes kernels.json, machines.json, metrics.json and paired.json beside the tests that read them. Run it
from the repository's root. With LANGKERN_DATA set, it also fits the exact SVM to all of a1a.t.
"""

import json
import os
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


def grid(rng: Any, *shape: int) -> Any:
    """Normal draws that are exact in float32."""
    return np.round(rng.normal(size=shape) * 64) / 64


def kernel_cases(rng: Any) -> list[Case]:
    x, new = grid(rng, 6, 3), grid(rng, 3, 3)
    both = np.vstack([x, new])
    distances = pairwise.euclidean_distances(both)
    median = np.median(distances[np.triu_indices(len(x), 1)])
    rbf = {"plugin": "rbf", "gamma": GAMMA}

    def general_matern(nu: float) -> Any:
        z = np.sqrt(2 * nu) * np.where(distances > 0, distances, 1) / 2
        return np.where(distances > 0, 2 ** (1 - nu) * z**nu * kv(nu, z) / gamma_function(nu), 1)

    nystroem = Nystroem(gamma=GAMMA, n_components=len(x)).fit(x).transform(both)
    grams = [
        ({"plugin": "linear"}, pairwise.linear_kernel(both)),
        ({"plugin": "polynomial"}, pairwise.polynomial_kernel(both, gamma=1)),
        ({"plugin": "polynomial", "degree": 2, "offset": 0.5}, pairwise.polynomial_kernel(both, None, 2, 1, 0.5)),
        (rbf, pairwise.rbf_kernel(both, gamma=GAMMA)),
        ({"plugin": "rbf", "gamma": "auto"}, pairwise.rbf_kernel(both)),
        ({"plugin": "rbf"}, pairwise.rbf_kernel(both, gamma=SVC().fit(x, np.arange(len(x)) % 2)._gamma)),
        ({"plugin": "rbf", "gamma": "median"}, RBF(median)(both)),
        ({"plugin": "laplace"}, Matern(median, nu=0.5)(both)),
        ({"plugin": "laplace", "sigma": 2, "norm": "l1"}, pairwise.laplacian_kernel(both, gamma=0.5)),
        *(({"plugin": "matern", "nu": nu, "length": 2}, Matern(2, nu=nu)(both)) for nu in (0.8, 1.5, 2.5, 4)),
        *(({"plugin": "matern", "nu": nu, "length": 2}, general_matern(nu)) for nu in (0.05, 1, 60)),
        (
            {"plugin": "periodic", "period": 1.7, "length": 1.3},
            np.prod([ExpSineSquared(1.3, 1.7)(column[:, None]) for column in both.T], axis=0),
        ),
        ({"plugin": "attention", "temperature": 3}, np.exp(both @ both.T / 3)),
        ({"plugin": "sum", "kernels": [rbf, {"plugin": "matern", "length": 2}]}, (RBF(0.6**-0.5) + Matern(2))(both)),
        (
            {"plugin": "product", "kernels": [rbf, {"plugin": "matern", "length": 2}]},
            (RBF(0.6**-0.5) * Matern(2))(both),
        ),
        ({"plugin": "scale", "factor": 2.5, "kernel": rbf}, (2.5 * RBF(0.6**-0.5))(both)),
        ({"plugin": "nystrom", "kernel": rbf}, nystroem @ nystroem.T),
    ]
    words = TfidfVectorizer(token_pattern=r"\w+").fit_transform(TEXTS)
    runs = CountVectorizer(analyzer="char", ngram_range=(3, 3)).fit_transform(TEXTS)
    on_texts = [
        ({"plugin": "tfidf"}, pairwise.linear_kernel(words)),
        ({"plugin": "spectrum"}, pairwise.cosine_similarity(runs)),
        ({"plugin": "spectrum", "normalize": False}, pairwise.linear_kernel(runs)),
    ]
    return [{"kernel": k, "vectors": both.tolist(), "fitted": len(x), "gram": g.tolist()} for k, g in grams] + [
        {"kernel": k, "texts": TEXTS, "fitted": len(TEXTS), "gram": g.tolist()} for k, g in on_texts
    ]


def machine_cases(rng: Any) -> list[Case]:
    """Each case has the overrides of langkern fit, its two files, and the answers for the second."""
    n, c = 60, 4.0
    classes = rng.choice(4, size=n + 12, p=[0.4, 0.3, 0.15, 0.15])
    points = grid(rng, len(classes), 4) + 1.5 * np.eye(4)[classes]
    x, new = points[:n], points[n:]
    two, four = np.where(classes[:n] == 1, 1, -1), classes[:n] + 3
    real = np.round((np.sin(x[:, 0]) + x[:, 1] / 2 + 2) * 64) / 64 + grid(rng, n) / 8

    def case(sets: str, y: Any, **answers: Any) -> Case:
        def lines(targets: Any, rows: Any) -> str:
            cells = (" ".join(f"{j + 1}:{value}" for j, value in enumerate(row)) for row in rows)
            return "".join(f"{target} {row}\n" for target, row in zip(targets, cells, strict=False))

        return {
            "sets": f"kernel.gamma={GAMMA} search.c={c} {sets}".split(),
            "train": lines(y, x),
            "test": lines(y, new),
            **{name: np.asarray(values).tolist() for name, values in answers.items()},
        }

    def svc(**options: Any) -> Any:
        return SVC(C=c, gamma=GAMMA, tol=1e-8, **options)

    def dual(svm: Any, linear: Any) -> float:
        w = svm.dual_coef_[0]
        return float(linear(w) - w @ pairwise.rbf_kernel(svm.support_vectors_, gamma=GAMMA) @ w / 2)

    def classifier(sets: str, **options: Any) -> Case:
        svm = svc(**options).fit(x, two)
        answers = {"decisions": svm.decision_function(new), "predictions": svm.predict(new)}
        return case(sets, two, objective=dual(svm, lambda w: abs(w).sum()), **answers)

    def ridge(y: Any) -> Any:
        return KernelRidge(alpha=1 / (2 * c), kernel="rbf", gamma=GAMMA).fit(x, y).predict(new)

    svr = SVR(C=c, gamma=GAMMA, epsilon=0.2, tol=1e-8).fit(x, real)
    one = OneClassSVM(gamma=GAMMA, nu=0.3, tol=1e-8).fit(x)
    process = GaussianProcessRegressor(RBF((2 * GAMMA) ** -0.5), alpha=1 / (2 * c), optimizer=None).fit(x, real)
    mean, deviation = process.predict(new, return_std=True)
    smoother = KNeighborsRegressor(n, weights=lambda d: np.exp(-GAMMA * d**2)).fit(x, real)
    rest = OneVsRestClassifier(svc(class_weight="balanced")).fit(x, four)
    ordered = np.sort(rest.decision_function(new))
    pairs = svc(decision_function_shape="ovo").fit(x, four)
    return [
        classifier(""),
        classifier("solver.class_weight=balanced", class_weight="balanced"),
        classifier("solver.class_weight.1=0.25", class_weight={1: 0.25}),
        case(
            "solver.class_weight=balanced",
            four,
            predictions=rest.predict(new),
            decisions=np.minimum(ordered[:, -1], -ordered[:, -2]),
        ),
        case("solver.multiclass=ovo", four, predictions=pairs.predict(new), support_vectors=len(pairs.support_)),
        case(
            "solver.plugin=svr solver.epsilon=0.2",
            real,
            decisions=svr.predict(new),
            objective=dual(svr, lambda w: w @ real[svr.support_] - 0.2 * abs(w).sum()),
        ),
        case(
            "solver.plugin=one-class solver.nu=0.3",
            two,
            decisions=one.decision_function(new),
            predictions=one.predict(new),
            objective=dual(one, lambda _: 0),
        ),
        case("solver.plugin=ridge", two, decisions=ridge(two), predictions=np.sign(ridge(two))),
        case("solver.plugin=ridge solver.center=true", real, decisions=ridge(real - real.mean()) + real.mean()),
        case("solver.plugin=falkon", real, decisions=ridge(real)),
        case("solver.plugin=gp", real, decisions=mean, variances=deviation**2),
        case("solver.plugin=smoother", real, decisions=smoother.predict(new)),
    ]


def metric_cases(rng: Any) -> list[Case]:
    gold, noise = rng.integers(3, size=40), rng.integers(-2, 3, size=40)
    labels, tied, members = np.clip(gold + noise // 2, 0, 2), gold + noise / 2, (gold == 2).astype(int)
    classification = {
        "accuracy": metrics.accuracy_score(gold, labels),
        "f1": metrics.f1_score(gold, labels, labels=[2], average="macro"),
        "macro_f1": metrics.f1_score(gold, labels, average="macro"),
        "mcc": metrics.matthews_corrcoef(gold, labels),
    }
    regression = {"pearson": pearsonr(gold, tied).statistic, "spearman": spearmanr(gold, tied).statistic}
    return [
        {"type": kind, "gold": truth.tolist(), "predicted": predicted.tolist(), "metrics": scores}
        for kind, truth, predicted, scores in (
            ("classification", gold, labels, classification),
            ("regression", gold, tied, regression),
            ("one-class", members, tied, {"auc": metrics.roc_auc_score(members, tied)}),
        )
    ]


def paired_case(rng: np.random.Generator, metric: str, rows: int, repeats: int, same_seeds: bool) -> Case:
    regression = metric == "pearson"
    gold = rng.normal(size=rows).round(3) if regression else rng.integers(2, size=rows)

    def answers(error: float) -> np.ndarray:
        if regression:
            return (gold + rng.normal(scale=3 * error, size=(repeats, rows))).round(3)
        return np.where(rng.random((repeats, rows)) < error, 1 - gold, gold)

    def scores(side: np.ndarray, index: np.ndarray) -> np.ndarray:
        """Return each repeat's score on each list of rows."""
        truth, got = gold[index], side[:, index]
        if regression:
            return np.asarray(pearsonr(truth, got, axis=-1).statistic)
        if metric == "f1":
            return np.asarray(2 * (truth * got).sum(-1) / (truth + got).sum(-1))
        return np.asarray((truth == got).mean(-1))

    a, b, every = answers(0.2), answers(0.27), np.arange(rows)
    boot = stats.bootstrap(
        (every,),
        lambda index, axis: scores(a, index).mean(0) - scores(b, index).mean(0),
        vectorized=True,
        n_resamples=50_000,
        batch=2000,
        method="percentile",
        rng=rng,
    )
    own, other = scores(a, every), scores(b, every)
    parts = [(boot.standard_error**2, rows - 1)]
    if repeats > 1:
        parts += [(stats.sem(s) ** 2, repeats - 1) for s in ([own - other] if same_seeds else [own, other])]
    variance = sum(v for v, _ in parts)
    t = stats.t(variance**2 / sum(v * v / n for v, n in parts), scale=variance**0.5)
    difference = own.mean() - other.mean()
    case = {"metric": metric, "gold": gold.tolist(), "a": a.tolist(), "b": b.tolist(), "sameseeds": same_seeds}
    case |= {"percentiles": list(boot.confidence_interval), "difference": difference}
    case |= {"half": t.ppf(0.975), "p": 2 * t.sf(abs(difference))}
    if not regression:
        ahead = (a == gold).sum(0) - (b == gold).sum(0)
        case["mcnemar"] = stats.binomtest(int((ahead > 0).sum()), int((ahead != 0).sum())).pvalue
    if metric == "accuracy" and repeats == 1:
        case["ttest"] = stats.ttest_rel(1.0 * (a[0] == gold), 1.0 * (b[0] == gold)).pvalue
    return case


def paired_cases(rng: np.random.Generator) -> list[Case]:
    shapes = [(300, 1, True), (60, 1, True), (200, 3, True), (200, 3, False)]
    return [paired_case(rng, metric, *shape) for metric in ("accuracy", "f1", "pearson") for shape in shapes]


def adult_cases(folder: Path) -> list[Case]:
    (x, y), (new, truth) = (load_svmlight_file(folder / name, n_features=123) for name in ("a1a.t", "a1a"))
    svm = SVC(C=1, gamma="scale", cache_size=2000).fit(x.toarray(), y)
    return [{"train": "a1a.t", "test": "a1a", "accuracy": svm.score(new.toarray(), truth)}]


def save(path: str, cases: list[Case]) -> None:
    """Write one case to a line, so that a change shows in a diff."""
    lines = ",\n".join(map(json.dumps, cases))
    Path(path).parent.mkdir(exist_ok=True)
    versions = f'"scikit-learn": "{sklearn.__version__}", "scipy": "{scipy.__version__}"'
    Path(path).write_text(f'{{{versions}, "cases": [\n{lines}\n]}}\n')


if __name__ == "__main__":
    save("plugins/kernels/testdata/kernels.json", kernel_cases(np.random.default_rng(1)))
    save("internal/e2e/testdata/machines.json", machine_cases(np.random.default_rng(2)))
    save("core/eval/testdata/metrics.json", metric_cases(np.random.default_rng(3)))
    save("core/eval/testdata/paired.json", paired_cases(np.random.default_rng(4)))
    if "LANGKERN_DATA" in os.environ:
        save("internal/e2e/testdata/adult.json", adult_cases(Path(os.environ["LANGKERN_DATA"]) / "libsvm"))
