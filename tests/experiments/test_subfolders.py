from pathlib import Path

from experiments.support import toy

from glebridge import write_arff
from glebridge.experiments import load_datasets


def test_a_folder_without_datasets_stands_for_those_in_its_subfolders(tmp_path):
    def found():
        loaded = load_datasets(tmp_path)
        return {each.name: len(each.rows) for each in loaded}

    files = ["a/train", "a/test", "b/b", "more/c/c", "too/far/down/d", ".hidden/e", "out/folds/f"]
    for seed, name in enumerate(files):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        write_arff(tmp_path / f"{name}.arff", toy(n_rows=10, seed=seed))
    (tmp_path / "out" / "store").mkdir()
    (tmp_path / "out" / "store" / "study.json").touch()
    assert found() == {"a": 20, "b": 10, "c": 10}
    write_arff(tmp_path / "top.arff", toy(n_rows=10))
    assert found() == {"top": 10}


def test_a_folder_is_not_scanned_again_for_each_file(tmp_path, monkeypatch):
    scans, iterdir, counts = [], Path.iterdir, []
    monkeypatch.setattr(Path, "iterdir", lambda path: scans.append(path) or iterdir(path))
    for names in ("a", "bcde"):
        for name in names:
            write_arff(tmp_path / f"{name}.arff", toy(n_rows=10), style="mulan")
        scans.clear()
        load_datasets(tmp_path)
        counts.append(len(scans))
    assert counts[0] == counts[1]
