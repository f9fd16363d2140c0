"""Variants as rows of data, and the house rules that go with them."""

from dataclasses import dataclass, field

from ft_gym._errors import InputError, choose, quote
from ft_gym.rules.cards import FOUNDATION_COUNT

MAX_RANKS = 13
MAX_COLUMNS = 13
MAX_DEPTH = 8

# The order of each tuple gives the codes that a state stores.
BUILDS = ("suit", "alternating")
CAPACITIES = ("single", "linear", "doubling", "free")
AUTO_HOMES = ("off", "safe", "aces-twos")

_LIMITS = {"ranks": (2, MAX_RANKS), "columns": (2, MAX_COLUMNS), "depth": (1, MAX_DEPTH)}


@dataclass(frozen=True)
class Variant:
    """The shape of a game. The defaults are those of Forty Thieves.

    Args:
        ranks: How many ranks each of the two decks has, from the Ace up: 2 to 13.
        columns: How many columns there are: 2 to 13.
        depth: How many cards are dealt to each column: 1 to 8.
        build: Columns build down in `suit` or in `alternating` colours.
        capacity: The run capacity that a game has unless it is given another.

    Raises:
        InputError: If a value is out of range, or no card would be left for the stock.
    """

    ranks: int = 13
    columns: int = 10
    depth: int = 4
    build: str = "suit"
    capacity: str = "doubling"
    _name: str = field(default="", compare=False, repr=False)

    def __post_init__(self) -> None:
        for key, (low, high) in _LIMITS.items():
            value = getattr(self, key)
            if type(value) is not int or not low <= value <= high:
                raise InputError(f"A variant's {key} must be {low} to {high}, not {quote(value)}.")
        object.__setattr__(self, "build", choose("build rule", self.build, BUILDS))
        object.__setattr__(self, "capacity", choose("capacity", self.capacity, CAPACITIES))
        if self.stock < 1:
            raise InputError(
                f"{self.columns} columns of {self.depth} leave no stock from {self.cards} cards."
            )

    @property
    def name(self) -> str:
        """A text that names this variant wherever one is asked for."""
        text = f"ranks={self.ranks},columns={self.columns},depth={self.depth},build={self.build}"
        if self.capacity != "doubling":
            text += f",capacity={self.capacity}"
        return self._name or text

    @property
    def shape(self) -> tuple[int, int, int, str]:
        """The ranks, columns, depth and build rule: all but the default capacity."""
        return self.ranks, self.columns, self.depth, self.build

    @property
    def cards(self) -> int:
        """How many cards are in the game."""
        return FOUNDATION_COUNT * self.ranks

    @property
    def stock(self) -> int:
        """How many cards a deal leaves in the stock."""
        return self.cards - self.columns * self.depth

    @property
    def tallest(self) -> int:
        """The most cards that a column can hold: a whole run on the last card dealt."""
        return self.depth - 1 + self.ranks


_ROWS = (
    ("FortyThieves-v0", Variant(_name="forty-thieves")),
    ("Josephine-v0", Variant(capacity="free", _name="josephine")),
    ("Streets-v0", Variant(build="alternating", _name="streets")),
    ("Maria-v0", Variant(columns=9, build="alternating", _name="maria")),
    ("Limited-v0", Variant(columns=12, depth=3, _name="limited")),
    ("FortyThievesMini-v0", Variant(ranks=6, columns=4, _name="mini")),
)
VARIANTS = {variant.name: variant for _, variant in _ROWS}
ENVIRONMENT_IDS = {variant.name: env_id for env_id, variant in _ROWS}
DEFAULT_VARIANT = "forty-thieves"


def parse_variant(text: object) -> Variant:
    """Read a variant's name, or a description such as `ranks=8,columns=6,depth=4,build=suit`."""
    if isinstance(text, Variant):
        return text
    if not isinstance(text, str) or "=" not in text:
        return VARIANTS[choose("variant", text, VARIANTS)]
    values: dict[str, int | str] = {}
    for part in filter(str.strip, text.split(",")):
        key, _, value = (piece.strip() for piece in part.partition("="))
        key = choose("variant key", key, [*_LIMITS, "build", "capacity"])
        if key in values:
            raise InputError(f"The variant gives {key} twice.")
        values[key] = int(value) if value.isdecimal() and len(value) < 9 else value
    return Variant(**values)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Rules:
    """Everything that decides which moves are legal and which happen by themselves.

    Attributes:
        variant: The shape of the game.
        capacity: How long a run may move at once: one of `CAPACITIES`.
        auto_home: Which cards go home by themselves: one of `AUTO_HOMES`.
    """

    variant: Variant
    capacity: str
    auto_home: str


def make_rules(
    variant: object = DEFAULT_VARIANT, capacity: object = None, auto_home: object = None
) -> Rules:
    """Check a user's settings and bundle them. `None` stands for the default of each.

    Raises:
        InputError: If one of them is unknown.
    """
    shape = parse_variant(DEFAULT_VARIANT if variant is None else variant)
    return Rules(
        shape,
        shape.capacity if capacity is None else choose("capacity", capacity, CAPACITIES),
        "off" if auto_home is None else choose("auto_home", auto_home, AUTO_HOMES),
    )
