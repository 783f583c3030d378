"""How an RDD becomes a Node of the engine, in two moves that are both put off for as long as possible.

*Capturing* pickles the functions of the steps that lead to it, and so fixes the values of their variables. *Building*
makes the Node, and so lists input files. Neither recurses, since a lineage can be many thousands of RDDs long.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from vonk import payloads
from vonk.application import call

if TYPE_CHECKING:
    from vonk._engine import Node, Site

_chain_numbers = itertools.count(1)


class Step(NamedTuple):
    """One narrow transformation, not yet pickled."""

    kind: int
    function: Any
    keeps_partitioner: bool
    is_barrier: bool


class Plan:
    """Either a step on one parent, or `build(site, *parents' nodes)`. Hold the application's lock to change one."""

    __slots__ = ("build", "level", "needs", "node", "origin", "parents", "site", "step")

    def __init__(
        self, site: Site, parents: Sequence[Plan], how: Step | Callable[..., Node], needs: Sequence[object] = ()
    ) -> None:
        self.site = site
        self.parents = parents
        self.node: Node | None = None
        self.level: Any = None  # the argument of Node.persist
        self.step: Step | None = how if isinstance(how, Step) else None
        self.build: Callable[..., Node] | None = None if isinstance(how, Step) else how
        # For a step, the nearest ancestor that is none: it has as many partitions.
        self.origin: Plan | None = (parents[0].origin or parents[0]) if self.step else None
        self.needs: Sequence[object] = ()  # the broadcasts that this lineage uses, as nested tuples
        if not self.step:
            for parent in parents:
                parent.capture()
            self._need(needs)

    def _need(self, own: Sequence[object]) -> None:
        inherited = [parent.needs for parent in self.parents if parent.needs]
        self.needs = inherited[0] if len(inherited) == 1 and not own else (*own, *inherited)

    def capture(self) -> None:
        """Pickles all the steps above the nearest captured ancestor at once. Each gets its prefix of that pickle."""
        run: list[tuple[Plan, Step]] = []
        base = self
        while base.step:
            run.append((base, base.step))
            base = base.parents[0]
        if not run:
            return
        run.reverse()
        payload = payloads.pack_steps([(step.kind, step.function, plan.site) for plan, step in run])
        keeps, barrier, chain = True, False, 0
        for count, ((plan, step), end) in enumerate(zip(run, payload.ends, strict=True), 1):
            if not chain and step.function is not None:  # steps without one, as in `range`, are not worth caching
                chain = next(_chain_numbers)
            keeps, barrier = keeps and step.keeps_partitioner, barrier or step.is_barrier
            plan.parents, plan.step, plan.build = (
                (base,),
                None,
                _chain(payload.data, end, keeps, barrier, (chain, count)),
            )
            plan._need((payload.needs,) if payload.needs else ())

    def resolve(self) -> Node:
        self.capture()
        waiting = [self]
        while waiting:
            plan = waiting.pop()
            if unbuilt := [parent for parent in plan.parents if parent.node is None]:
                waiting += plan, *reversed(unbuilt)
            elif plan.build:
                plan.node = call(plan.build, plan.site, *(parent.node for parent in plan.parents))
                plan.parents, plan.build, plan.origin = (), None, None
                if plan.level:
                    call(plan.node.persist, plan.level)
        assert self.node
        return self.node

    def partitions(self) -> int:
        return (self.origin or self).resolve().partitions


def _chain(steps: bytes, end: int, *facts: Any) -> Callable[[Site, Node], Node]:
    return lambda site, node: node.chain(site, steps[:end], *facts)
