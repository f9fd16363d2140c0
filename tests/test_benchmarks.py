"""The project's own measuring rigs still run. No speed is asserted."""

from benchmarks import calibration, serve


def test_the_servers_benchmark_gets_hints_from_its_own_server(capsys):
    serve.main("lookahead", games=1, clients=2, seconds=0.1)
    alone, loaded, memory = capsys.readouterr().out.splitlines()
    assert int(alone.split()[2]) >= 64  # at least one plan for each card of the stock
    assert loaded.startswith("2 clients: ") and memory.endswith(" MB.")


def test_the_shipped_chances_for_mini_are_near_the_truth(tmp_path):
    groups = calibration.measure("planner", "mini", range(30001, 30201))
    assert len(groups) == 10 and calibration.error(groups) < 0.05
    assert "<svg" in calibration.plot({"mini": groups})
