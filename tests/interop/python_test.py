"""firstk's files beside NumPy, SciPy, pandas and LIBLINEAR. Usage: python_test.py FIRSTK"""

import bz2
import gzip
import json
import lzma
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

try:
    import numpy as np
    import pandas as pd
    import scipy.io
    import scipy.sparse
except ImportError as error:
    print(f"skipped: {error}")
    sys.exit(77)

FIRSTK = sys.argv.pop(1)


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, Path.cwd())
        os.chdir(folder.name)
        self.random = np.random.default_rng(5)

    def firstk(self, line, status=0, **options):
        done = subprocess.run([FIRSTK, *line.split()], capture_output=True, timeout=120, **options)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout.decode() if status == 0 else done.stderr.decode()

    def multiply(self, a, b, output="c.npy", more="", **options):
        self.firstk(f"matmul {a} {b} -o {output} --workers 1 {more}", **options)

    def expect_read(self, name, matrix, **options):
        np.save("eye.npy", np.eye(matrix.shape[1], dtype=np.int8))
        self.multiply(name, "eye.npy", **options)
        np.testing.assert_array_equal(np.load("c.npy"), matrix)


class Reading(Case):
    def test_scipy_sparse(self):
        dense = self.random.integers(0, 3, (5, 4))
        for kind, dtype, deflate in (
            ("csr", np.float64, True),
            ("csc", np.float32, False),
            ("coo", np.int16, True),
            ("csr", bool, False),
        ):
            matrix = scipy.sparse.coo_matrix(dense.astype(dtype)).asformat(kind)
            scipy.sparse.save_npz("a.npz", matrix, compressed=deflate)
            self.expect_read("a.npz", matrix.toarray())

    def test_duplicate_bools(self):
        matrix = scipy.sparse.coo_matrix(([True, True, False, True], ([0, 0, 1, 1], [1, 1, 0, 0])))
        scipy.sparse.save_npz("a.npz", matrix)
        self.expect_read("a.npz", matrix.toarray())

    def test_numpy_archives(self):
        a = np.asfortranarray(self.random.normal(size=(4, 3)).astype(">f8"))
        np.savez("stored.npz", a)
        np.savez_compressed("deflated.npz", other=np.array([None]), größe=a)
        self.expect_read("stored.npz", a)
        self.expect_read("deflated.npz:größe", a)
        self.assertIn("pickled", self.firstk("matmul deflated.npz:other eye.npy", 2))

    def test_compressed_tables_from_a_pipe(self):
        a = self.random.normal(size=(6, 3))
        text = pd.DataFrame(a, columns=["é", "b c", "d"]).to_csv(sep=";", decimal=",", index=False)
        for module, encoding, option in (
            (gzip, "utf-16", "--encoding UTF-16"),
            (bz2, "utf-8-sig", ""),
            (lzma, "cp1252", "--encoding cp1252 --encoding auto"),
        ):
            self.expect_read("-", a, more=option, input=module.compress(text.encode(encoding)))

    def test_options_for_each_factor(self):
        pd.DataFrame([[1, 2], [3, 4]]).to_csv("a.csv")
        pd.DataFrame([[1], [10]]).to_csv("b.csv", index=False)
        self.multiply("a.csv", "b.csv", more="--ignore-a 01 --header auto --header yes")
        np.testing.assert_array_equal(np.load("c.npy"), [[21], [43]])

    def test_parts_give_the_model_of_the_whole(self):
        frame = pd.DataFrame(self.random.normal(size=(30, 3)), columns=list("aby"))
        frame.to_csv("whole.csv", index=False)
        frame[:11].to_csv("first.csv.gz", index=False)
        frame[11:].to_csv("second.zip", index=False)
        model = self.firstk("train whole.csv --workers 1")
        self.assertEqual(self.firstk("train first.csv.gz second.zip --workers 1"), model)
        Path("model.json").write_text(model)
        predicted = self.firstk("predict model.json whole.csv")
        self.assertEqual(self.firstk("predict model.json first.csv.gz second.zip"), predicted)


class Writing(Case):
    def test_every_format_is_exact(self):
        loaders = {
            "c.npz": lambda name: scipy.sparse.load_npz(name).toarray(),
            "c.mtx": lambda name: scipy.sparse.coo_matrix(scipy.io.mmread(name)).toarray(),
            "c.csv": lambda name: pd.read_csv(name, header=None, float_precision="round_trip"),
        }
        wild = self.random.normal(size=(4, 3)) * 10.0 ** self.random.integers(-20, 20, (4, 3))
        wild[0] = 0, 1, 2
        whole = self.random.integers(-(2**58), 2**58, (4, 3))
        for a in wild, wild.astype(np.float32), whole:
            np.save("a.npy", a)
            np.save("b.npy", np.eye(3, dtype=a.dtype))
            for name, load in loaders.items():
                self.multiply("a.npy", "b.npy", name)
                loaded = np.asarray(load(name))
                self.assertEqual(loaded.dtype.kind, a.dtype.kind)
                np.testing.assert_array_equal(loaded, a)

    def test_labels_and_names_stay_text(self):
        labels = ['say "no", twice', "007 ", "<b>ü\\"] * 5
        names = ['=a"b', "x\ny"]
        frame = pd.DataFrame({names[0]: [0, 1, 0] * 5, names[1]: [0, 0, 1] * 5, "y": labels})
        frame.to_csv("data.csv", index=False, quoting=2)
        labels = [label.strip() for label in labels]
        self.firstk("train data.csv -o model.json --workers 1")
        model = json.loads(Path("model.json").read_text(encoding="utf-8"))
        self.assertEqual(model["classes"], sorted(set(labels)))
        self.firstk("predict model.json data.csv -o out.csv")
        self.assertEqual(list(pd.read_csv("out.csv", header=None, dtype=str)[0]), labels)

    @unittest.skipUnless(shutil.which("liblinear-predict"), "needs liblinear-tools")
    def test_liblinear_gives_our_predictions(self):
        x = self.random.normal(size=(200, 4))
        score = x @ [1, -2, 0.5, 0] + 1 + self.random.normal(size=200)
        two, three = np.where(score > 0, 7, -3), np.digitize(score, [0, 2])
        for loss, y in (
            ("logistic", two),
            ("squared-hinge", two),
            ("softmax", two),
            ("softmax", three),
            ("squared", score),
        ):
            rows = (" ".join(f"{j}:{value}" for j, value in enumerate(row, 1)) for row in x)
            Path("data").write_text("".join(f"{a} {b}\n" for a, b in zip(y, rows, strict=True)))
            self.firstk(f"train data -o model --loss {loss} --export-liblinear theirs --workers 1")
            ours = np.array(self.firstk("predict model data").split(), dtype=float)
            subprocess.run(["liblinear-predict", "-q", "data", "theirs", "out"], check=True)
            np.testing.assert_allclose(np.loadtxt("out"), ours, atol=1e-12, rtol=0, err_msg=loss)
        Path("data").write_text("a 1:1\nb 1:2\n")
        self.assertIn("whole numbers", self.firstk("train data --export-liblinear theirs", 2))


class UnderOneGigabyte(Case):
    def expect_refusal(self, line, cause, **options):
        def cap():
            resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))

        # OpenBLAS reserves address space for each of its threads.
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        message = self.firstk(f"{line} --workers 1", 2, preexec_fn=cap, env=environment, **options)
        self.assertIn(cause, message)

    def test_impossible_sizes(self):
        np.save("b.npy", np.ones(2))
        with Path("a.npy").open("wb") as file:
            header = {"descr": "<f8", "fortran_order": False, "shape": (2 * 10**9, 2)}
            np.lib.format.write_array_header_1_0(file, header)
        self.expect_refusal("matmul a.npy b.npy", "truncated")
        for kind, size, cause in (
            ("array", "2000000000 2", "cannot fit"),
            ("coordinate", "2 2 4000000000", "cannot fit"),
            ("coordinate", "2000000000 2 1", "limit"),
            ("coordinate", "2 2000000000 1", "limit"),
        ):
            Path("a.mtx").write_text(f"%%MatrixMarket matrix {kind} real general\n{size}\n1 1 1\n")
            self.expect_refusal("train a.mtx --labels b.npy", cause)

    def test_absurd_index(self):
        self.expect_refusal("train -", "line 2", input=b"1 1:1\n0 2000000000:1\n")

    def test_endless_line(self):
        endless = [sys.executable, "-c", "import os\nwhile True: os.write(1, b'1,' * 9999)"]
        with subprocess.Popen(endless, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as source:
            self.expect_refusal("train -", "32 MB", stdin=source.stdout)
            source.kill()
        bomb = gzip.compress(b"1" * 10**7) * 1000
        self.expect_refusal("train -", "32 MB", input=bomb)


if __name__ == "__main__":
    result = unittest.main(exit=False).result
    sys.exit(1 if not result.wasSuccessful() else 77 if result.skipped else 0)
