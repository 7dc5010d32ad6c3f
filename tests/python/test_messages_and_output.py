import csv

import pytest

import hiergraph

EDGES = [("-xK3a", "b"), ("b", "@jane-doe")]


@pytest.mark.parametrize(("exact_ids", "prefix"), [(False, "'"), (True, "")])
def test_exact_ids_writes_formulas_unchanged(exact_ids, prefix, tmp_path, caplog):
    hiergraph.communities(EDGES, output=tmp_path / "groups.csv", exact_ids=exact_ids)
    ids = {row["id"] for row in csv.DictReader((tmp_path / "groups.csv").read_text().splitlines())}
    assert ids == {prefix + "-xK3a", "b", prefix + "@jane-doe"}
    assert ("2 cells were changed" in caplog.text) != exact_ids


def test_exceptions_and_log_records_have_no_control_characters(caplog):
    name = "x\x1b[2J\x7f\x9b"
    for keywords in ({"edges": name + ".csv"}, {"edges": EDGES, "nodes": {"id": [name, name]}}):
        with pytest.raises(hiergraph.InputError) as error:
            hiergraph.Graph(**keywords)
        assert str(error.value).isprintable()
    hiergraph.Graph(EDGES, {"id": ["b", "@jane-doe", "-xK3a"], name: [1, 1, 1]}).inspect()
    assert caplog.messages
    assert all(message.isprintable() for message in caplog.messages)
