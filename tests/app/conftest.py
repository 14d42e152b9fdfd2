import pytest


def write_steps(folder, name="steps", raised=0):
    """A hundred cases. `a` climbs by 0.01 from 0, `b` is 0 or 1, and answers from 0.6 up are good."""
    rows = [
        f"c{row},{'prices' if row % 2 else 'refunds'},question {row},{name} answer {row},"
        f"{min(row + raised, 100) / 100},reason {row},{int(row != 99)},{'pass' if row >= 60 else 'fail'}"
        for row in range(100)
    ]
    header = "id,topic,input,actual_output,score.a,reason.a,score.b,label"
    (folder / f"{name}.csv").write_text("\n".join([header, *rows]))
    return folder / f"{name}.csv"


@pytest.fixture
def steps(tmp_path):
    return write_steps(tmp_path)


@pytest.fixture
def better(tmp_path):
    return write_steps(tmp_path, "better", raised=10)
