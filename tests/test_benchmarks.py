"""The project's own measuring rigs still run. No speed is asserted."""

from benchmarks import serve


def test_the_servers_benchmark_gets_hints_from_its_own_server(capsys):
    serve.main("lookahead", games=1, clients=2, seconds=0.1)
    alone, loaded, memory = capsys.readouterr().out.splitlines()
    assert int(alone.split()[2]) >= 64  # at least one plan for each card of the stock
    assert loaded.startswith("2 clients: ") and memory.endswith(" MB.")
