"""The reference circuits give the reference answers."""

import decimal
import itertools

import numpy as np
import pytest
from support import read_cases

import warmstart as ws

BY_CIRCUIT = {
    f"{path.parent.name}/{path.name}": list(cases)
    for path, cases in itertools.groupby(
        sorted(read_cases(), key=lambda case: case.circuit), lambda case: case.circuit
    )
}


def test_every_case_is_run(shared):
    rows = len((shared / "cases.tsv").read_text().splitlines()) - 1
    assert sum(map(len, BY_CIRCUIT.values())) == rows > 0


@pytest.mark.parametrize("name", BY_CIRCUIT)
def test_case_gives_log_z_marginals_and_count(name, device):
    cases = BY_CIRCUIT[name]
    circuit = ws.Circuit(cases[0].circuit, variables=cases[0].variables or None)
    true, false = np.stack([case.log_weights() for case in cases], axis=1)
    result = ws.Plan(circuit, device, max_rows=len(cases)).evaluate(true, false, gradients=True)

    for row, case in enumerate(cases):
        assert result.log_z[row] == pytest.approx(case.log_z, rel=1e-9, abs=1e-9)
        assert result.status[row] == (ws.RowStatus.ZERO if case.log_z == -np.inf else 0)
        marginals = [result.grad_true[row], result.grad_false[row]]
        np.testing.assert_allclose(marginals, case.marginals(), rtol=0, atol=1e-9)
    if device == "cpu":
        # Unlike int, Decimal reads any number of digits.
        assert circuit.count() == int(decimal.Decimal(cases[0].count))
