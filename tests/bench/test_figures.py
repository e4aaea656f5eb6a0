"""From results to targets, tables and the plot, on made-up times."""

from xml.etree import ElementTree

import pytest
from bench.compare import figures, plot, recorded, report, targets

FLOOR = {"model": "Some GPU", "launch_seconds": 4e-6, "bytes_per_second": 1e12}


def ours(circuit, rows, microseconds, device="cuda"):
    shape = {"circuit": circuit, "rows": rows, "edges": 1000, "variables": 100}
    return [
        {**shape, "device": device, "executor": "shared", "type": kind, "mode": mode}
        | {"seconds": microseconds * factor * 1e-6}
        for kind in ("f64", "f32")
        for mode, factor in [("written", 1), ("smoothed", 2), ("masks", 5)]
    ]


def peer(circuit, rows, name, **outcome):
    return {"circuit": circuit, "rows": rows, "peer": name, "mode": "log", **outcome}


@pytest.fixture
def results():
    gpu = {
        "devices": ["cuda", "vulkan"],
        "floor": FLOOR,
        "cells": ours("a<b.sdd", 1, 10)
        + ours("c.nnf", 4096, 100)
        + ours("c.nnf", 4096, 300, "vulkan"),
        "peers": [
            peer("a<b.sdd", 1, "klay-jax", seconds=900e-6),
            peer("a<b.sdd", 1, "klay-torch", seconds=490e-6),
            peer("c.nnf", 4096, "klay-jax", failure="out of memory"),
            peer("c.nnf", 4096, "xlog", mode="recorded", seconds=400e-6),
        ],
    }
    machine = {"model": "Some CPU", "cores": 2}
    return {"machine": machine, "versions": {}, "parts": {"gpu": gpu}, "failures": []}


def test_targets_are_judged_against_the_fastest_peer_of_each_cell(results):
    found = {v.subject: (v.measured, v.outcome, v.remark) for v in targets.verdicts(results)}
    assert found["As written, f64: geometric mean"] == ("14.0×", "met", "")
    assert found["As written, f32: geometric mean"] == ("14.0×", "missed", "")
    assert found["As written, f64: worst cell"] == ("4.0×", "missed", "c at 4,096")
    assert found["Smoothed, f64: geometric mean"] == ("7.0×", "missed", "")
    assert found["Masked rows, against ordinary ones"][:2] == ("2.50×", "missed")


def test_a_cell_with_no_peer_is_counted_as_such(results):
    results["parts"]["gpu"]["peers"].pop()
    assert targets.verdicts(results)[0].remark == "1 of 2 have a figure"


def test_the_floor_is_the_larger_of_a_launch_and_the_bytes(results):
    small, large = figures.gpu_cells(results["parts"]["gpu"])
    assert small.floor(FLOOR, "f64") == 4e-6
    assert large.floor(FLOOR, "f32") == pytest.approx((4096 * 401 * 4 + 4000) / 1e12)


def test_tables_and_plot_show_every_device_and_failure(results):
    page = report.render(results, markdown=True)
    assert "| c | 4,096 | 400 | xlog, recorded | 100 (4.0×) |" in page
    assert "| c | 4,096 | 600 | 200 | 3.0× |" in page
    assert "[1]: out of memory." in page
    assert {"a<b", "24.5×", "2.00×"} <= set(ElementTree.fromstring(plot.draw(results)).itertext())


def test_recorded_times_are_those_of_peers_on_this_model(tmp_path):
    path = tmp_path / "times.tsv"
    path.write_text(
        "gpu\tcircuit\tbatch\tone_f64_us\tklay_jax_f32_us\texperiment_f64_us\n"
        "X1\ta.sdd\t8\t-\t50\t1\n"
        "X2\ta.sdd\t8\t20\t30\t1\n"
    )
    [time] = recorded.read(path, "Maker X1 80GB")
    assert (time["peer"], time["rows"], time["seconds"]) == ("klay-jax", 8, pytest.approx(50e-6))

    path.write_text("gpu\tcircuit\tbatch\tone_f64_us\nX1\ta.sdd\teight\t1\n")
    with pytest.raises(ValueError, match="is not a table of recorded times"):
        recorded.read(path, "X1")
