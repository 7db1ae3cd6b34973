"""`raiffa shrink` and `raiffa ab`, and the published examples from Python too."""

import json

import numpy as np
import pandas as pd
import pytest

import raiffa as rf

SHOPS = "shop,region,returns,trials\nLeeds,north,0,12\n=York,north,31,200\nBath,south,4,180\nNew,south,0,0\n"


@pytest.fixture
def table(tmp_path):
    def write(text):
        (tmp_path / "table.csv").write_text(text)
        return tmp_path / "table.csv"

    return write


@pytest.fixture
def published(outside):
    def read(name):
        expected = json.loads((outside / "groups/expected.json").read_text())[name]
        return outside / "groups" / expected["file"], expected

    return read


@pytest.fixture(params=["python", "command"])
def shrunk(request, cli):
    def run(path, values, **size):
        ((kind, column),) = size.items()
        if request.param == "command":
            return cli("shrink", path, "--values", values, f"--{kind}", column, "--json").json
        frame = pd.read_csv(path)
        return rf.shrink(frame[values], **{kind: frame[column]}).to_dict()

    return run


def test_efron_and_morris(published, shrunk):
    path, expected = published("efron_morris")
    result, scale = shrunk(path, "hits", trials="at_bats"), expected["proportion_scale"]
    assert result["james_stein_factor"] == pytest.approx(scale["james_stein_factor"], rel=1e-10)
    assert result["james_stein"] == pytest.approx(scale["estimates"], rel=1e-10)
    z = 45**0.5 * np.arcsin(2 * np.array(result["raw"]) - 1)
    assert rf.shrink(z, se=1).james_stein == pytest.approx(expected["arcsine_scale"]["estimates"], rel=1e-10)


def test_eight_schools(published, shrunk):
    path, expected = published("eight_schools")
    result = shrunk(path, "estimate", se="std_error")
    assert result["prior"]["sd"] == expected["tau_mle"]
    assert result["action"] == pytest.approx([expected["pooled_mean"]] * 8, rel=1e-10)
    assert np.diff(result["interval"]).min() > 3.92 * expected["pooled_std_error"]


def test_rat_tumours(published, shrunk):
    path, expected = published("rat_tumours")
    result = shrunk(path, "tumours", trials="rats")
    for name in ("alpha", "beta"):
        assert result["prior"][name] == pytest.approx(expected[name], rel=1e-6)
    assert result["log_likelihood"] == pytest.approx(expected["log_likelihood"], rel=1e-10)
    assert result["action"][::70] == pytest.approx(
        [expected[f"posterior_mean_experiment_{i}"] for i in (1, 71)]
    )
    first = pd.read_csv(path)[:70]
    assert rf.shrink(first.tumours, trials=first.rats).prior.args == pytest.approx(
        tuple(expected["first_70_only"].values())
    )


def test_pumps(published, shrunk):
    path, expected = published("pumps")
    result = shrunk(path, "failures", exposure="thousand_hours")
    for name in ("shape", "rate"):
        assert result["prior"][name] == pytest.approx(expected[name], rel=1e-6)
    assert result["log_likelihood"] == pytest.approx(expected["log_likelihood"], rel=1e-10)
    assert result["action"] == pytest.approx(expected["posterior_means"])


@pytest.mark.parametrize("day", ["day_1", "day_7"])
def test_cookie_cats(published, cli, day):
    path, expected = published("cookie_cats")
    arms = {row["arm"]: (row[f"retained_{day}"], row["players"]) for _, row in pd.read_csv(path).iterrows()}
    options = "--successes", f"retained_{day}", "--trials", "players", "--prior", "beta(0.5, 0.5)", "--json"
    for result in (rf.ab_test(arms).to_dict(), cli("ab", path, *options).json):
        found = [*result["mean"].values(), result["probability_best"]["A"], *result["expected_loss"].values()]
        assert found == pytest.approx(list(expected[day].values()), rel=1e-8)


def test_shrink_writes_the_table_back_and_never_over_it(cli, table, tmp_path):
    path, output = table(SHOPS + "Total,,35,392\n"), tmp_path / "out.csv"
    run = cli("shrink", path, "--output", output, "--loss", "quantile(0.1)", "--level", "80%")
    assert "'Total'" in run.out
    expected = rf.shrink([0, 31, 4, 0], trials=[12, 200, 180, 0], loss=rf.losses.Quantile(0.1))
    written = pd.read_csv(output)
    assert list(written) == [
        "shop",
        "region",
        "returns",
        "trials",
        "raw",
        "shrunk",
        "low",
        "high",
        "james_stein",
    ]
    assert list(written.shop) == ["Leeds", "'=York", "Bath", "New"]
    assert written.shrunk.tolist() == pytest.approx(expected.action)
    assert written.high.tolist() == pytest.approx(expected.interval(0.8)[1])
    assert "would be overwritten" in cli("shrink", path, "--output", path).err
    assert path.read_text().startswith(SHOPS)
    assert "shrunk_new" in cli("shrink", output, "--values", "returns", "--output", "-").out


def test_a_size_may_be_one_number_and_a_column_that_counts_rows_is_not_data(cli, table):
    result = cli("shrink", table("run,z\n1,-3\n2,0\n3,3\n"), "--se", "1", "--json").json
    assert (result["groups"], result["action"]) == (["1", "2", "3"], pytest.approx([-2.5, 0, 2.5], abs=1e-6))


@pytest.mark.parametrize(
    ("command", "text", "options", "message"),
    [
        ("shrink", "g,x,y\na,1,5\nb,2,6\n", [], "which column holds the groups' sizes"),
        ("shrink", "g,mean,se,n\na,1,5,3\nb,2,6,3\n", [], "which column holds the groups' sizes"),
        ("shrink", "g,x,z,se\na,1,5,1\nb,2,6,1\n", [], "Name it with --values"),
        ("shrink", "g,x,trials\na,1,5\nb,7,6\n", [], "table.csv: group b has the value 7"),
        ("shrink", "g,x,se\na,1,5\nb,,6\n", [], "row 3, column 'x'"),
        ("shrink", SHOPS, ["--loss", "squred"], "--loss"),
        ("ab", "arm,x,y\nA,1,5\nB,2,6\n", [], "--successes"),
        ("ab", "arm,converted,sessions\nA,1,4\nB,0,2\nA,0,1\n", [], "--trials 1 if each row"),
        ("ab", "arm,x\nA,1\nB,2\n", [], "--trials"),
        ("ab", "arm,x\nA,1\nB,2\nA,0\n", [], "row 3, column 'x' is not 0 or 1"),
        ("ab", "arm,x\nA,1\nB,0\na,0\n", [], "spell each arm one way"),
        ("ab", "arm,x\nA,1\n,0\nA,0\n", [], "needs an arm"),
    ],
)
def test_a_table_is_refused_rather_than_guessed_at(cli, table, command, text, options, message):
    run = cli(command, table(text), *options)
    assert (run.status, run.out) == (2, "")
    assert message in run.err


def test_typed_arms_and_every_layout_of_a_file_agree(cli, table):
    expected = rf.ab_test({"new": (2, 3), "control": (1, 4)}, control="control").lift
    assert cli("ab", "new=2/3", "control=1/4", "--json").json["lift"] == expected
    visitors = [
        ("new", 1),
        ("control", 0),
        ("new", 0),
        ("new", 1),
        ("control", 1),
        ("control", 0),
        ("control", 0),
    ]
    for text in (
        "variant,visitors,conversions\nnew,3,2\ncontrol,4,1\nTotal,7,3\n",
        "day,variant,visitors,conversions\n1,new,1,1\n1,control,4,1\n2,new,2,1\n",
        *(
            "user_id,variant,converted\n"
            + "".join(f"{9 * i},{arm},{words[x]}\n" for i, (arm, x) in enumerate(visitors))
            for words in (("0", "1"), ("False", "True"), ("no", "Yes"))
        ),
    ):
        assert cli("ab", table(text), "--json").json["lift"] == pytest.approx(expected)


def test_one_trial_a_row_overrides_a_telling_column(cli, table):
    path = table("arm,converted,sessions\nA,1,4\nB,0,2\nA,0,1\n")
    assert cli("ab", path, "--trials", 1, "--json").json["mean"] == {"A": 0.5, "B": 0.25}


def test_visitors_give_the_spread_of_their_revenue_or_counts(cli, table):
    path = table("arm,x\nA,0\nA,10\nA,30\nB,0\nB,0\nB,5\n")
    revenue = rf.ab_test({"A": (2, 3, 40, 1000), "B": (1, 3, 5, 25)})
    counts = rf.ab_test({"A": (40, 3, 1000), "B": (5, 3, 25)}, metric="counts")
    assert cli("ab", path, "--revenue", "x", "--json").json["expected_loss"] == revenue.expected_loss
    assert cli("ab", path, "--events", "x", "--json").json["expected_loss"] == counts.expected_loss


def test_ab_says_whether_to_keep_testing(cli):
    run = cli("ab", "120/2,400", "131/2410", "--value", 20, "--audience", "1e6", "--cost", 0.01)
    assert run.out.startswith("Keep testing B against A")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["A=1/2"], "2 to 1,000 arms"),
        (["A=1/2", "A=1/3"], "appears 2 times"),
        (["A=1/2", "B=5"], "NAME=SUCCESSES/TRIALS"),
        (["A=1/2", "B=x/3"], "arm 'B'"),
        (["A=1/2", "B=1/3", "--trials", "n"], "need a FILE"),
        (["A=1/2", "B=1/3", "--prior", "normal(0, sd=1)"], "one beta"),
        (["absent.csv"], "absent.csv"),
    ],
)
def test_typed_arms_are_checked(cli, words, message):
    run = cli("ab", *words)
    assert run.status == 2
    assert message in run.err
