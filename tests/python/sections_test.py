"""What the workers read in sections is what the master reads in one piece."""

import gzip
import itertools
import os
from pathlib import Path

import numpy as np
import pytest
from commands import assert_same_fit, fits_alike, refusal, train
from scipy import io, sparse

ROWS = 6000


@pytest.fixture
def table(rng):
    """Features, and a label of 0 or 1 that rises down the rows."""
    x = rng.standard_normal((ROWS, 10)) * np.logspace(-2, 2, 10) + 5
    y = (x[:, 5] + rng.logistic(size=ROWS) > 5).astype(int)
    order = np.argsort(y, kind="stable")
    return x[order], y[order]


def lines_of(x, y, separator=","):
    return [
        separator.join([*map(repr, row), str(label)])
        for row, label in zip(x.tolist(), y, strict=True)
    ]


HEADER = "a,b,c,d,e,f,g,h,i,j,y"


def write(path, lines, end="\n"):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes("".join(line + end for line in lines).encode())
    return path


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("top", "options"),
    [
        ([], []),
        ([HEADER], []),
        (["\ufeff" + HEADER], ["--label", "y", "--ignore", "b"]),
        (["Measured in May", "", HEADER], ["--skip-lines", 2]),
        ([",".join(map(str, range(11)))], ["--header", "yes"]),
    ],
)
def test_one_large_file_is_cut_into_ranges(tmp_path, table, top, options, end):
    fits_alike(write(tmp_path / "data.csv", top + lines_of(*table), end), *options, sections=4)


def test_uneven_parts_may_be_compressed_or_without_rows_or_a_header(tmp_path, table):
    lines = lines_of(table[0], np.array(["no", "yes"])[table[1]])
    cuts = [0, 3, 3, 500, 4000, 4001, 4001, ROWS]
    for number, (begin, end) in enumerate(itertools.pairwise(cuts)):
        top = [] if number == 4 else [HEADER]
        part = write(tmp_path / "parts" / f"part-{number * 5}.csv", top + lines[begin:end])
        if number in (2, 5, 6):
            part.write_bytes(gzip.compress(part.read_bytes()))
    fits_alike("parts", cwd=tmp_path, sections=3)
    # Among compressed parts, an empty file has been cut short.
    write(tmp_path / "parts" / "part-5.csv", [])
    assert "part-5.csv" in refusal(tmp_path / "parts")


def test_one_part_that_cannot_be_cut_is_shared_out(tmp_path, table):
    path = tmp_path / "data.csv"
    path.write_text("\n".join([HEADER, *lines_of(*table)]), "utf-16")
    fits_alike(path, "--encoding", "UTF-16", "--report", tmp_path / "report.json", sections=1)


def test_the_first_lines_decide_the_dialect_of_all_parts(tmp_path, table):
    lines = [line.replace(".", ",") for line in lines_of(*table, ";")]
    write(tmp_path / "1.csv", lines[:3000])
    # By itself, this part would have two columns between commas.
    write(tmp_path / "2.csv", ["1;2;3;4,5;5;6;7;8;9;9;1"] * 20_000)
    fits_alike(write(tmp_path / "0.csv", []), tmp_path / "1.csv", tmp_path / "2.csv")


def test_a_cut_never_falls_inside_a_quoted_field(tmp_path, table):
    note = '"' + "1,2,3,4,5,6,7,8,9,10,11,1\n" * 8 + 'x"'
    lines = [f"{note if row > 1500 else 'x'},{line}" for row, line in enumerate(lines_of(*table))]
    fits_alike(
        write(tmp_path / "data.csv", ["note," + HEADER, *lines]), "--ignore", "note", sections=4
    )


def test_rows_are_dropped_and_counted_once(tmp_path, table, rng):
    x, y = table
    x[::100, 2] = np.nan
    write(tmp_path / "x.csv", [line[:-2] for line in lines_of(x, y)])
    write(tmp_path / "y.txt", ["kind", *np.array(["cat", "dog"])[y]])
    np.save(tmp_path / "w.npy", rng.random(ROWS))
    said = fits_alike(
        "x.csv", "--drop-missing", "--labels", "y.txt", "--weights", "w.npy", cwd=tmp_path
    )
    assert said.count(": dropped") == 1
    assert f"dropped 60 of {ROWS} rows" in said


def test_a_column_of_weights_wins_over_a_file_of_that_name(tmp_path, table):
    write(tmp_path / "data.csv", [HEADER, *lines_of(*table)])
    write(tmp_path / "a", ["1"] * ROWS)
    fits_alike("data.csv", "--weights", "a", cwd=tmp_path)


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        (lambda x: np.digitize(np.arange(ROWS), [3000, 5900]), ["--loss", "softmax"]),
        (lambda x: np.array(["1", "2", "more"])[np.arange(ROWS) // 2250], []),
        (lambda x: np.array(["3G", "4G", "5G"])[np.arange(ROWS) // 2000], []),
        (lambda x: np.array([2**53, 2**53 + 1])[np.arange(ROWS) // 3000], []),
        (lambda x: np.where(np.arange(ROWS) < 5000, np.round(x[:, 5]), x[:, 5]), []),
        (lambda x: np.round(100 * x[:, 5]).astype(int), ["--loss", "squared", "--l1", 0.01]),
    ],
)
def test_the_labels_are_judged_over_all_sections(tmp_path, table, labels, options):
    x = table[0]
    for number, rows in enumerate(np.array_split(np.arange(ROWS), 4)):
        write(tmp_path / "parts" / f"{number}.csv", [HEADER, *lines_of(x[rows], labels(x)[rows])])
    fits_alike(tmp_path / "parts", *options, sections=4)


@pytest.mark.parametrize("last_row", ["+1 0:1 3:1", "+1 3:1 70000:2"])
def test_libsvm_has_one_index_base_and_one_width(tmp_path, table, last_row):
    lines = [
        " ".join([["-1", "+1"][label], *(f"{3 * j + 1}:{v}" for j, v in enumerate(row) if v > 5)])
        for row, label in zip(*table, strict=True)
    ]
    fits_alike(write(tmp_path / "data.svm", [*lines, last_row]))


@pytest.mark.parametrize("order", "CF")
def test_a_npy_file_is_cut_by_rows(tmp_path, table, order):
    x, y = np.tile(table[0], (4, 1)), np.tile(table[1], 4)
    np.save(tmp_path / "x.npy", np.asarray(x, order=order))
    np.save(tmp_path / "y.npy", y)
    fits_alike(tmp_path / "x.npy", "--labels", tmp_path / "y.npy", sections=4)
    x[20_000, 3] = np.inf
    np.save(tmp_path / "x.npy", x)
    assert "row 20001" in refusal(tmp_path / "x.npy", "--labels", tmp_path / "y.npy")


def test_matrix_parts_of_different_kinds_are_stacked(tmp_path, table):
    x, y = table
    np.savez_compressed(tmp_path / "1.npz", X=x[:2000].astype(np.float32), y=y[:2000])
    np.savez(tmp_path / "2.npz", X=np.round(x[2000:]).astype(int), y=y[2000:])
    fits_alike(tmp_path / "1.npz", tmp_path / "2.npz")

    sparse.save_npz(tmp_path / "3.npz", sparse.csr_matrix(x[:2000] * (x[:2000] > 5)))
    io.mmwrite(tmp_path / "4.mtx", sparse.coo_matrix(x[2000:] * (x[2000:] > 5)))
    np.save(tmp_path / "5.npy", x[2000:])
    np.save(tmp_path / "y.npy", y)
    for second in "4.mtx", "5.npy":
        fits_alike(tmp_path / "3.npz", tmp_path / second, "--labels", tmp_path / "y.npy")
    np.save(tmp_path / "5.npy", x[2000:, 1:])
    said = refusal(tmp_path / "3.npz", tmp_path / "5.npy", "--labels", tmp_path / "y.npy")
    assert "5.npy has 9 columns" in said


def test_there_may_be_fewer_rows_than_workers(tmp_path):
    fits_alike(write(tmp_path / "data.csv", ["1,2,a", "2,1,b", "4,4,b"]), sections=1)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_an_error_names_the_host_the_part_and_the_first_bad_line(tmp_path, table, end):
    lines = [HEADER, *lines_of(*table)]
    for line in 4000, 5900:
        lines[line - 1] = "1,2,oops,4,5,6,7,8,9,10,1"
    said = refusal(write(tmp_path / "data.csv", lines, end))
    assert f"on {os.uname().nodename}: {tmp_path}/data.csv, line 4000, column 3 (c)" in said
    assert "--ignore c" in said


def test_a_part_that_does_not_belong_is_named(tmp_path, table):
    first = write(tmp_path / "1.csv", [HEADER, *lines_of(*table)])
    other = write(tmp_path / "2.csv", [HEADER[::-1], *lines_of(*table)])
    assert "2.csv, line 1: this is not the header of the first part" in refusal(first, other)
    np.save(tmp_path / "3.npy", np.tile(table[0], (4, 1)))
    assert "3.npy" in refusal(first, tmp_path / "3.npy")
    assert "4.csv" in refusal(first, tmp_path / "4.csv")


def test_what_cannot_be_read_twice_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name in "-", tmp_path / "pipe":
        assert "--read-on master" in refusal(name)
    np.save(tmp_path / "x.npy", np.eye(3))
    assert "--read-on master" in refusal(tmp_path / "x.npy", "--labels", tmp_path / "pipe")


def four_parts(folder, x, labels, separator=","):
    for number, rows in enumerate(np.array_split(np.arange(len(x)), 4)):
        lines = lines_of(x[rows], np.asarray(labels)[rows], separator)
        write(folder / f"{number}.csv", [HEADER.replace(",", separator), *lines])
    return folder


@pytest.mark.parametrize(
    ("labels", "verdict"),
    [
        (["01", "1"] * 1500 + ["A", "B"] * 1500, "all labels are read as text"),
        (["more"] + ["1", "2"] * 2499 + ["more"] * 1001, "all labels are read as text"),
        (["0", "1"] * 2900 + ["unknown"] * 200, "3.csv, line 1302, column 11 (y): the label"),
        ([f"{row}.5" for row in range(4500)] + ["withheld"] * 1500, "3.csv, line 2, column 11"),
        (["cat", "dog"] * 2999 + ["dog", "dgo"], "no other row has 'dgo'"),
        (["cat", "Bird"] * 1500 + ["bird", "cat"] * 1500, "'Bird' and 'bird' are two classes"),
    ],
)
def test_doubts_about_labels_are_settled_over_all_rows(tmp_path, table, labels, verdict):
    parts = four_parts(tmp_path, table[0], labels)
    ours, theirs = train("workers", parts), train("master", parts)
    assert verdict in ours.stderr
    assert verdict in theirs.stderr
    assert ours.returncode == theirs.returncode
    if ours.returncode == 0:
        assert_same_fit(ours, theirs)


@pytest.mark.parametrize(
    ("early", "late", "is_refused"),
    [("12,5", "1.178", True), ("7", "1.885", True), ("1.250", "0.5", False), ("7", "12,5", False)],
)
def test_doubts_about_points_are_settled_over_all_rows(tmp_path, rng, early, late, is_refused):
    lines = [f"{a};{b};{c}" for a, b, c in rng.integers([1, 1, 0], [999, 999, 2], (90_000, 3))]
    lines[5 if early == "1.250" else 20_000], lines[80_000] = f"{early};5;1", f"{late};5;1"
    path = write(tmp_path / "data.csv", lines)
    if is_refused:
        assert train("master", path).returncode == 2
        assert "data.csv, line 80001" in refusal(path)
    else:
        fits_alike(path, sections=3)


def test_the_head_may_end_among_the_titles_of_a_later_part(tmp_path, table):
    lines = lines_of(table[0][::-1, :2].round(2), np.arange(ROWS) % 2)
    for number, rows in enumerate([lines[:996], lines[996:]]):
        write(tmp_path / f"{number}.csv", ["Report", "May", "a,b,y", *rows])
    fits_alike(tmp_path, sections=1)


def test_a_pattern_is_matched_in_a_folder_of_any_name(tmp_path, table):
    fits_alike("*.csv", cwd=four_parts(tmp_path / "run[1]*", *table))


def test_machines_with_different_files_of_one_size_are_found_out(tmp_path, table):
    x, y = np.tile(table[0], (4, 1)), np.tile(table[1], 4)
    np.save(tmp_path / "y.npy", y)
    for host, rows in enumerate([x, x[::-1]] * 2):
        (tmp_path / str(host)).mkdir()
        np.save(tmp_path / str(host) / "x.npy", rows)
    launch = f"env -C {tmp_path}/{{id}} {{command}}"
    said = refusal("/proc/self/cwd/x.npy", "--labels", tmp_path / "y.npy", "--launch", launch)
    assert "x.npy differs from its first reading" in said


def public_files():
    data = os.environ.get("FIRSTK_TEST_DATA")
    folders = [Path(data, name) for name in ("awkward", "csv", "libsvm")] if data else []
    return [path for folder in folders for path in sorted(folder.iterdir()) if path.is_file()]


def test_real_files_give_the_same_verdict_whoever_reads_them():
    if not public_files():
        pytest.skip("set FIRSTK_TEST_DATA to the public data")
    fitted = 0
    for path in public_files():
        options = path, "--drop-missing", "--l2", 1
        ours, theirs = train("workers", *options), train("master", *options)
        assert ours.returncode == theirs.returncode, path
        if ours.returncode == 0:
            assert_same_fit(ours, theirs)
            fitted += 1
    assert fitted > 5
