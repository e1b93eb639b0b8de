"""Every valid CTF case, to the other version and back. `make test` takes only a sample."""

from convert.round_trips import problems_with, valid_cases


def test_every_valid_case(tmp_path, capsys):
    cases = valid_cases()
    assert problems_with(cases, tmp_path) == {}
    with capsys.disabled():
        print(f"\n{len(cases)} valid cases were converted and read again")
