import pytest

from raiffa.errors import RaiffaError
from raiffa.files.writing import write_file


def test_a_file_is_replaced_whole_and_keeps_its_permissions(tmp_path):
    path = tmp_path / "out.txt"
    path.write_text("old")
    path.chmod(0o600)
    write_file(path, "概率", sources=["-", tmp_path / "absent"])
    assert path.read_text(encoding="utf-8") == "概率"
    assert path.stat().st_mode & 0o777 == 0o600
    assert list(tmp_path.iterdir()) == [path]


def test_an_input_is_never_overwritten_under_another_name(tmp_path):
    (tmp_path / "in.csv").write_text("data")
    (tmp_path / "link.csv").symlink_to(tmp_path / "in.csv")
    with pytest.raises(RaiffaError, match="is an input"):
        write_file(tmp_path / "link.csv", b"", sources=[tmp_path / "in.csv"])
    assert (tmp_path / "in.csv").read_text() == "data"


@pytest.mark.parametrize(
    ("name", "message"), [("absent/out.txt", "folder does not exist"), ("", "directory")]
)
def test_an_impossible_place_is_refused(tmp_path, name, message):
    with pytest.raises(RaiffaError, match=message):
        write_file(tmp_path / name, "text")
