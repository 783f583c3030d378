"""Classes that a script defines travel by value, and must be the same classes in a task."""

SCRIPT = """
    import abc, dataclasses, enum, typing
    from pyspark import SparkContext

    T = typing.TypeVar("T")

    class Sale(typing.NamedTuple):
        price: float
        shop: str = "north"
        def doubled(self): return self._replace(price=2 * self.price)

    @dataclasses.dataclass(frozen=True, order=True)
    class Point:
        x: int
        y: int = 0

    @dataclasses.dataclass(slots=True)
    class Slim:
        tags: list = dataclasses.field(default_factory=list)

    class Entry(typing.TypedDict):
        n: int

    class Shape(abc.ABC):
        @abc.abstractmethod
        def area(self): ...

    @dataclasses.dataclass
    class Box(Shape, typing.Generic[T]):
        side: T
        def area(self): return self.side**2

    class Colour(str, enum.Enum):
        RED = "red"
        def loud(self): return self.value.upper()

    def use(record):
        sale, point, slim, entry, box, colour = record
        fields = [(field.name, field.default is dataclasses.MISSING) for field in dataclasses.fields(point)]
        return (
            sale.doubled(), dataclasses.asdict(point), dataclasses.replace(point, y=5), fields,
            dataclasses.astuple(slim), Slim(), Entry(entry), box.area(), isinstance(box, Shape), colour.loud(),
        )

    record = Sale(1.5), Point(1), Slim(["a"]), Entry(n=1), Box(3), Colour.RED
    got = SparkContext("local[2]").parallelize([record] * 4).repartition(3).map(use).repartition(2).collect()
    assert got == [use(record)] * 4, got
    assert type(got[0][0]) is Sale and dataclasses.asdict(got[0][2]) == {"x": 1, "y": 5}
"""


def test_each_kind_of_class_works_in_a_task(submit):
    submit(SCRIPT)
