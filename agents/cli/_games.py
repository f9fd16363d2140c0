"""The subcommands that show a game: `deal`, `watch` and `replay`."""

import contextlib
import sys
import time
from pathlib import Path
from typing import Annotated

from rich.live import Live
from rich.text import Text
from typer import Argument, Option

import ft_gym
from agents._printing import console, print_json, print_result
from agents.cli import _options as option
from ft_gym._errors import InputError, choose
from ft_gym._outputs import claim, write_output
from ft_gym.rules.variants import make_rules

_Gif = Annotated[Path | None, Option(help="Write an animated GIF here instead.")]
_Delay = Annotated[float, Option(help="Seconds for each move.")]
_DEFAULT_DELAY = 0.3

_RED_CARD = r"\b[2-9ATJQK][HD]\b"
_LONGEST_DELAY = 60


def deal(
    number: Annotated[
        str, Argument(help="A deal number from 1 to 10^20 - 1, as in PySolFC, or its #ms24.")
    ],
    variant: option.Variant = None,
    capacity: option.Capacity = None,
    auto_home: option.AutoHome = None,
    style: Annotated[
        str | None, Option("--format", help="text (the default), json or solvitaire.")
    ] = None,
    image: Annotated[Path | None, Option(help="Also draw the table in this PNG file.")] = None,
    as_json: option.Json = False,
) -> None:
    """Show a deal, in a form that solve and hint can read back."""
    from ft_gym.formats.files import POSITION_FORMATS, format_position

    style = choose("format", style or ("json" if as_json else "text"), POSITION_FORMATS)
    if as_json and style == "text":
        raise InputError("--json and --format text ask for different things; give one of them.")
    game = ft_gym.Game(number, **vars(make_rules(variant, capacity, auto_home)))
    if image is not None:
        from ft_gym.drawing.image import PICTURE, draw_png

        write_output(image, PICTURE, draw_png(game.state, f"Deal {game.deal}"))
    print(format_position(game, style))


def watch(
    agent: Annotated[
        str, Argument(help="Any one agent: a name, a run folder or module:attribute.")
    ] = "planner",
    deal: Annotated[str, Option(metavar="N", help="The deal's number.")] = "1",
    variant: option.Variant = None,
    capacity: option.Capacity = None,
    auto_home: option.AutoHome = None,
    seed: option.Seed = 0,
    solver_seconds: option.SolverSeconds = None,
    solver_positions: option.SolverPositions = None,
    gif: _Gif = None,
    delay: _Delay = _DEFAULT_DELAY,
    as_json: option.Json = False,
) -> None:
    """Watch an agent play a deal, in the terminal or as an animated GIF."""
    _check_showing(gif, delay)
    from agents.evaluation.contest import make_contest
    from agents.players.registry import resolve
    from agents.players.solving import SolverPlayer
    from agents.reports.tables import printable

    spec, solver = resolve(agent, allow_solver=True), SolverPlayer(solver_seconds, solver_positions)
    contest = make_contest(spec, [deal], variant, capacity, auto_home, seed, solver)
    (entrant,), (number,) = contest.entrants, contest.deals
    with contextlib.redirect_stdout(sys.stderr):  # whatever a user's agent prints
        played = entrant.play([number], seed, wants_lines=True)
    game = entrant.replayed(number, seed, played["lines"][0])
    _show_game(game, gif, delay, as_json)

    name = printable(entrant.name) + " (sees the stock)" * entrant.spec.sees_stock
    if game.won:
        ending = f"won deal {number} in {len(game.line)} moves"
    elif entrant.gives_verdicts:
        ending = f"proved deal {number} lost" if played["lost"] else f"left deal {number} undecided"
    else:
        ending = f"lost deal {number}, with {game.home} of {game.variant.cards} cards home"
    for line in filter(None, [entrant.spec.note, f"{name} {ending}."]):
        console(stderr=as_json).print(line, soft_wrap=True)


def replay(
    file: option.GamesFile,
    number: option.GameNumber = 1,
    deal: option.GameDeal = None,
    gif: _Gif = None,
    delay: _Delay = _DEFAULT_DELAY,
    as_json: option.Json = False,
) -> None:
    """Show a played game move by move, in the terminal or as an animated GIF."""
    from ft_gym.formats.files import load_game

    _check_showing(gif, delay)
    _show_game(load_game(file, number, deal), gif, delay, as_json)


def _check_showing(gif: Path | None, delay: float) -> None:
    """Refuse bad options before the game is read or played."""
    if not 0 <= delay <= _LONGEST_DELAY:
        raise InputError(f"--delay must be 0 to {_LONGEST_DELAY} seconds, not {delay:g}.")
    if gif is not None:
        from ft_gym.drawing.animation import ANIMATION

        claim(gif, ANIMATION)


def _show_game(game: "ft_gym.Game", gif: Path | None, delay: float, as_json: bool) -> None:
    """Show each position of a game, in the way that the options ask for."""
    from ft_gym.rules.notation import move_name
    from ft_gym.rules.positions import write_position

    if gif is not None:
        from ft_gym.drawing.animation import ANIMATION, draw_gif

        write_output(gif, ANIMATION, draw_gif(game, delay))
        moves = len(game.line)
        print_result(
            as_json, {"gif": str(gif), "frames": moves + 1}, f"Wrote {gif}: {moves} moves."
        )
    elif as_json:
        for number, (move, state) in enumerate(game.history()):
            position = write_position(game.rules, state, game.stock_known)
            name = move_name(move) if move else None
            print_json({"number": number, "move": name, "position": position})
    else:
        _animate(game, delay)


def _animate(game: "ft_gym.Game", delay: float) -> None:
    """Animate the game on a terminal; anywhere else, print each position in turn."""
    from ft_gym.drawing.scenes import scenes
    from ft_gym.drawing.text import draw_text

    screen = console()
    pages = (f"{scene.caption}\n{draw_text(scene.state)}" for scene in scenes(game))
    if not screen.is_terminal:
        for page in pages:
            print(page)
        return
    with Live(console=screen, auto_refresh=False) as live:
        for page in pages:
            text = Text(page)
            text.highlight_regex(_RED_CARD, "red")
            live.update(text, refresh=True)
            time.sleep(delay)
