import pandas as pd

from glebridge import Dataset, read_arff, write_arff


def test_integer_labels_are_written_as_mulan_needs_them(tmp_path):
    frame = pd.DataFrame({"a": [1, 0], "x": [0, 1], "b": [0.0, 0.0]})
    write_arff(path := tmp_path / "frame.arff", Dataset.from_frame(frame, ["a", "b"]))
    data = read_arff(path)
    assert [column.values for column in data.header.attributes] == [("0", "1"), (), ("0", "1")]
    assert data.Y.tolist() == [[1, 0], [0, 0]]
