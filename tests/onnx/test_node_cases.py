from node_cases import outcomes


def test_the_standards_cases_pass_or_are_refused_by_name():
    found = outcomes()
    assert found["wrong"] == []
    assert len(found["passed"]) >= 1927
    assert len(found["failed"]) <= 14, found["failed"]
