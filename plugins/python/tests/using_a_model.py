"""Tests langkern.load and the estimator. A Go test runs this, with saved models in MODEL and PAIRS."""

import os
import pickle
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import cross_val_score

import langkern
from langkern.estimator import TextClassifier

MODEL = os.environ["MODEL"]
MONEY = ["I was charged twice", "My refund has not come", "The invoice is wrong", "Why was I charged for a refund"]
PARCELS = ["My parcel is late", "The courier left it outside", "Where is my parcel", "The courier lost the parcel"]


class SavedModelTest(unittest.TestCase):
    def test_a_column_keeps_its_order_and_its_gaps(self):
        model = langkern.load(MODEL)
        column = pd.Series([PARCELS[0], None, MONEY[0] + "\u2028!", np.nan, pd.NA, " "], index=list("fedcba"))
        self.assertEqual(model.predict(column), ["delivery", None, "billing", None, None, None])
        self.assertEqual(model.predict([]), [])
        self.assertEqual(model.predict(MONEY[:1], min_confidence=1), [None])

        table = model.predict_proba(column)
        self.assertEqual(model.labels[table[0].argmax()], "delivery")
        self.assertTrue(np.isnan(table[1]).all())

    def test_an_explanation_has_words_of_the_text(self):
        [record] = langkern.load(MODEL).classify(PARCELS[:1], explain=2, words=1)
        self.assertIn(record["explanation"]["words"][0]["word"], PARCELS[0].split())

    def test_pairs_come_as_tuples_or_as_a_frame(self):
        model = langkern.load(os.environ["PAIRS"])
        pairs = list(zip(MONEY, PARCELS, strict=True))
        self.assertEqual(model.classify(pd.DataFrame(pairs)), model.classify(pairs))
        with self.assertRaisesRegex(langkern.LangkernError, "reads pairs"):
            model.predict(MONEY)

    def test_mistakes_are_named(self):
        with self.assertRaisesRegex(langkern.LangkernError, "no model at"):
            langkern.load("nowhere")
        with self.assertRaisesRegex(langkern.LangkernError, "PATH"):
            langkern.load(MODEL, executable="no-such-program")
        with self.assertRaisesRegex(TypeError, "list of texts"):
            langkern.load(MODEL).predict("one text")

    def test_pandas_reads_a_workbook_and_parquet_with_their_types(self):
        own = pd.DataFrame({"text": ["=1+1 refund", PARCELS[0]], "id": [7, 8], "kg": [2, 0.5], "code": ["007", None]})
        readers = {"xlsx": lambda path: pd.read_excel(path, dtype={"code": str}), "parquet": pd.read_parquet}
        with tempfile.TemporaryDirectory() as folder:
            own.to_parquet(Path(folder, "own.parquet"))
            for ending, read in readers.items():
                out = Path(folder, f"sorted.{ending}")
                subprocess.run(["langkern", "predict", MODEL, Path(folder, "own.parquet"), "--out", out], check=True)
                table = read(out)
                pd.testing.assert_frame_equal(table.iloc[:, :4], own)
                self.assertEqual(list(table["label"]), ["billing", "delivery"])
                self.assertEqual(table["confidence"].dtype, np.float64)


class EstimatorTest(unittest.TestCase):
    def setUp(self):
        seeds = {"0": ["a refund", "charged for the invoice"], "1": ["a parcel", "the courier is late"]}
        self.spec = {"use": ["stacks/offline"], "seeds": {"texts": seeds}}

    def test_it_needs_no_labels_and_can_be_pickled(self):
        estimator = TextClassifier("Messages 📦", {1: "parcels", 0: "money"}, self.spec).fit(MONEY + PARCELS)
        estimator = pickle.loads(pickle.dumps(estimator))
        self.assertEqual(estimator.predict([PARCELS[0], MONEY[0]]).tolist(), [1, 0])
        table = estimator.predict_proba([PARCELS[0], MONEY[0]])
        self.assertEqual(table.argmax(axis=1).tolist(), [1, 0])
        np.testing.assert_allclose(table.sum(axis=1), 1)

    def test_a_label_that_it_is_given_holds(self):
        labels = pd.Series([1, None, 0, None, 1, None, None, None])
        estimator = TextClassifier(spec=self.spec).fit(MONEY + PARCELS, labels)
        self.assertEqual(estimator.predict(MONEY[:1]).tolist(), [1])

    def test_scikit_learn_can_cross_validate_it(self):
        scores = cross_val_score(TextClassifier(spec=self.spec), MONEY + PARCELS, [0] * 4 + [1] * 4, cv=2)
        self.assertGreaterEqual(scores.mean(), 0.75)


if __name__ == "__main__":
    unittest.main()
