import json

import numpy as np
import pytest

import raiffa as rf
from raiffa.errors import RaiffaError
from raiffa.files import draws as module
from raiffa.files.draws import read_draws


@pytest.fixture
def read(tmp_path, monkeypatch):
    """The names, the chains x draws x quantities that the reader hands on, and its notes."""
    monkeypatch.setattr(module, "Draws", lambda values, names, **_: (names, values.tolist()))

    def read(*contents, var=None):
        paths = [tmp_path / f"chain{number}.csv" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        (names, values), notes = module.read_draws_noted(paths, var)
        return names, values, " ".join(notes)

    return read


def stan(rows, settings="save_warmup = true", header="mu,Z.1.1,Z.1.2", end="# Elapsed Time: 1 seconds\n"):
    top = f"# stan_version_major = 2\n# {settings}\n# num_samples = 2\n# num_warmup = 3\n# thin = 1\n"
    body = "".join(f"{row}\n" if row.startswith("#") else f"-7,0.9,{row}\n" for row in rows)
    return f"{top}lp__,accept_stat__,{header}\n{body}{end}"


ADAPTED = ["# Adaptation terminated", "# 0.5, 0.25, 1"]
RUN = ["9,9,inf", *ADAPTED, "1,2,3", "4,5,6"]


def test_cmdstan_chains(read):
    names, values, notes = read(stan(RUN), stan(["9,9,9", *ADAPTED, "3,2,1", "6,5,4"]))
    assert names == ["mu", "Z[1,1]", "Z[1,2]"]
    assert values == [[[1, 2, 3], [4, 5, 6]], [[3, 2, 1], [6, 5, 4]]]
    assert "1 warm-up" in notes


def test_warm_up_with_no_adaptation_is_counted(read):
    assert read(stan(["9,9,9"] * 3 + RUN[-2:]))[1] == [[[1, 2, 3], [4, 5, 6]]]


def test_the_first_row_of_a_variational_fit_is_no_draw(read):
    assert read(stan(["9,9,9", "1,2,3"], "method = variational"))[1] == [[[1, 2, 3]]]


@pytest.mark.parametrize(
    ("var", "names"),
    [
        (["Z"], ["Z[1,1]", "Z[1,2]"]),
        (["Z[1, 2]", "mu"], ["Z[1,2]", "mu"]),
        ("Z.1.2", ["Z[1,2]"]),
        (["lp__"], ["lp__"]),
    ],
)
def test_var(read, var, names):
    assert read(stan(RUN), var=var)[0] == names


@pytest.mark.parametrize(
    ("contents", "var", "message"),
    [
        ([stan(RUN), stan(RUN, header="mu,Z.1.1,tau")], None, "not chains of one model.*tau"),
        ([stan([*RUN[:-1], "4,5"], end="")], ["mu"], "row 11 is cut short"),
        ([stan(RUN[:-1], end="").rstrip()], None, "row 10 is cut short"),
        ([stan(["9,9,9"])], None, "no draws after its warm-up"),
        ([stan(["1,2,3"], "method = optimize")], None, "holds no draws"),
        ([stan([*RUN, "1,nan,3"])], None, "row 12, column 'Z.1.1' is 'nan'"),
        ([stan(RUN)], ["mew"], "unknown variable 'mew'"),
        (["chain,draw,i,x\n1,1,1,.5\n1,1,2,.6\n"], None, "same chain and draw"),
        (["a,b\nx,y\n"], None, "no column of draws"),
        (["a,b\n1,2\n3,x\n"], None, "row 3, column 'b' is 'x'"),
    ],
    ids=range(10),
)
def test_refusals(read, contents, var, message):
    with pytest.raises(RaiffaError, match=message):
        read(*contents, var=var)


@pytest.mark.parametrize(
    "table",
    [
        "chain,draw,a,b\n0,0,1,2\n0,1,3,4\n1,0,5,6\n1,1,7,8\n",
        "a,b,.chain,.iteration,.draw,lp__\n1,2,1,1,1,0\n5,6,2,1,3,0\n3,4,1,2,2,0\n7,8,2,2,4,0\n",
        '"","X","Chain","a","b"\n"1",1,"one",1,2\n"2",2,"one",3,4\n"3",3,"two",5,6\n"4",4,"two",7,8\n',
        "Iteration,Chain,Parameter,value\n1,1,a,1\n2,1,a,3\n1,2,a,5\n2,2,a,7\n1,1,b,2\n2,1,b,4\n1,2,b,6\n2,2,b,8\n",
    ],
)
def test_index_columns_tell_chains_apart(read, table):
    assert read(table)[:2] == (["a", "b"], [[[1, 2], [3, 4]], [[5, 6], [7, 8]]])


def test_a_quantity_may_have_the_name_of_an_index(read):
    assert read("X,index,draw\n3,1.5,0.2\n1,2.5,0.3\n")[0] == ["X", "index", "draw"]


def test_unequal_chains_are_pooled_and_columns_matched_by_name(read):
    _, values, notes = read("a,b\n1,2\n", "b,a\n4,3\n6,5\n")
    assert values == [[[1, 2], [3, 4], [5, 6]]]
    assert "pooled" in notes


def test_weights(tmp_path):
    (tmp_path / "t.csv").write_text(f"x,.log_weight\n0,0\n4,{np.log(3)}\n")
    assert rf.estimate(read_draws(tmp_path / "t.csv")).action == pytest.approx({"x": 3})


def test_a_file_given_twice_is_refused(tmp_path):
    with pytest.raises(RaiffaError, match="given twice"):
        read_draws([tmp_path / "a.csv", tmp_path / "." / "a.csv"])


def test_parquet(read):
    pytest.importorskip("pyarrow")
    frame = pytest.importorskip("pandas").DataFrame({"chain": [1, 2], "b[1]": [0.5, 1.5], "c": [1, 2]})
    assert read(frame.to_parquet(), var=["b"])[:2] == (["b[1]"], [[[0.5]], [[1.5]]])


def test_netcdf(read, tmp_path):
    pytest.importorskip("h5netcdf")
    values = np.arange(12.0).reshape(2, 3, 2)
    posterior = pytest.importorskip("xarray").Dataset(
        {
            "theta": (("school", "draw", "chain"), values.T),
            "bad": (("chain", "draw"), np.full((2, 3), np.nan)),
        },
        coords={"school": ["Choate", "St. Paul's"]},
    )
    posterior.to_netcdf(tmp_path / "fit.nc", group="posterior", engine="h5netcdf")
    posterior.to_netcdf(tmp_path / "prior.nc", group="prior", engine="h5netcdf")
    data = (tmp_path / "fit.nc").read_bytes()
    assert read(data, var=["theta"])[:2] == (["theta[Choate]", "theta[St. Paul's]"], values.tolist())
    assert read(data, var=["theta[St. Paul's]"])[1] == values[..., 1:].tolist()
    for content, message in [
        (data, "bad is nan in chain 0, draw 0"),
        (data[:500], "damaged"),
        ((tmp_path / "prior.nc").read_bytes(), "no posterior group, only prior"),
    ]:
        with pytest.raises(RaiffaError, match=message):
            read(content)


def test_public_sampler_output(outside, read):
    for facts in json.loads((outside / "draws" / "expected.json").read_text())["sets"].values():
        contents = [(outside / "draws" / name).read_bytes() for name in facts["files"]]
        names, values, _ = read(*contents)
        assert np.shape(values)[:2] == (facts["chains"], facts["draws_per_chain"])
        assert len(names) == sum(np.prod(shape) for shape in facts["shapes"].values())
        names, values, _ = read(*contents, var=list(facts["variables"]))
        for name, column in zip(names, np.concatenate(values).T, strict=True):
            found = [column.mean(), *np.quantile(column, [0.5, 0.9], method="inverted_cdf")]
            assert found == pytest.approx(
                [facts["variables"][name][k] for k in ("mean", "median", "q90")], 1e-12
            )
