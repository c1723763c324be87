"""Checks all iterations of an inner loop at once, and then runs the loop with no hooks.

This applies where each hook's address moves by a fixed stride, so that the runtime can sweep its
shadow in one pass. If it meets anything unusual there, the loop runs with its hooks. So the
findings are the same either way. In a host's loop that runs in order, the accesses with no fixed
stride keep their hooks, and the rest are swept.

    for i { WRITE(a[i]); a[i] = 0 }
        ->   if strip(a[first], a[last]) { for i { a[i] = 0 } } else { for i { WRITE(a[i]); ... } }
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from accomp.ir.core.builder import Builder, SymbolTable
from accomp.ir.core.interfaces import CountedLoop, Loop
from accomp.ir.core.operations import Operation, Value
from accomp.ir.core.types import INDEX, VOID_POINTER
from accomp.ir.dialects import func, omp, scf
from accomp.ir.targets.check import hooks
from accomp.ir.targets.check.bare_loops import (
    BIRTHS,
    HOST_STREAMS,
    INSIDE,
    ITERATION,
    KERNEL_STREAMS,
    STREAMS,
    THROUGH,
    WINDOWED,
    BareLoop,
    Expression,
    Hook,
    calls_in,
    has_only_hooks,
)
from accomp.ir.targets.check.device_pointers import HOLDS, VIA
from accomp.ir.targets.check.teams import is_one
from accomp.ir.transforms.device.runtime import only_if
from accomp.ir.transforms.directives.combined_constructs import outermost_of_chain
from accomp.ir.transforms.directives.worksharing import wrap
from accomp.ir.transforms.loops.control import Control, controls_of, index_after, trip_count

_STEP, _BRANCH = "accomp_check_step", "accomp_check_branch"
_NEVER_SWEPT = "ACCOMP_WRITE_POINTER", *BIRTHS


def check_in_strips(function: func.Func, table: SymbolTable) -> None:
    for loop in function.find(scf.For):
        streams = KERNEL_STREAMS if hooks.region_of(loop) else STREAMS
        is_simple = _has_only_simple_hooks(loop, [*streams, ITERATION, INSIDE, THROUGH, _STEP])
        if not (is_simple and _version(loop, table)) and _may_be_split(loop):
            _version_in_part(loop, table)


def check_shares_in_strips(function: func.Func, table: SymbolTable) -> None:
    """The same for a thread's share of a host's OpenMP loop, once its strands have their hooks."""
    for nest in function.find(omp.LoopNest):
        steps = any(name == _STEP for _, name in calls_in(nest))
        if not (steps and len(nest.indices) == 1 and _has_one_share(nest)):
            continue
        if _has_only_simple_hooks(nest, [*HOST_STREAMS, ITERATION, THROUGH, _STEP, VIA, HOLDS]):
            _version(nest, table)


def _has_only_simple_hooks(loop: CountedLoop, names: Iterable[str]) -> bool:
    if loop.find(omp.OmpDirective):
        return False
    # A read under a condition may be taken to happen if that leaves no trace.
    return has_only_hooks(loop, {*names}) and all(
        call.parent is loop or (name in (WINDOWED, INSIDE) and call.enclosing(CountedLoop) is loop)
        for call, name in calls_in(loop)
    )


def _may_be_split(loop: scf.For) -> bool:
    if hooks.region_of(loop) or len(loop.find(Loop)) > 1 or loop.find(omp.OmpDirective):
        return False
    return has_only_hooks(loop, {*HOST_STREAMS, *_NEVER_SWEPT, THROUGH})


def _version_in_part(loop: scf.For, table: SymbolTable) -> None:
    bare = BareLoop(loop, table)
    swept: list[Hook] = []
    kept: list[Hook] = []
    for hook in (each for each in bare.hooks if each.name != THROUGH):
        is_regular = hook.name in HOST_STREAMS and hook.holder is bare.loop
        (swept if is_regular and _is_predictable(hook, bare) else kept).append(hook)
    if len(swept) <= len(kept) // 2:
        bare.discard()
        return
    bare.hooks, builder, (control,) = swept, bare.builder(), controls_of(loop)
    trips = trip_count(builder, control)
    runs = builder.compare("gt", trips, 0)
    passes = builder.and_then(runs, lambda: _test(builder, bare, control, trips, "PART_OF_LOOP"))
    for hook in kept:
        bare.put_back(hook)
    bare.run_if(passes)


def _is_shared_out(nest: omp.LoopNest) -> bool:
    team = nest.enclosing(omp.Parallel)
    is_alone = team is not None and is_one(team.num_threads)
    return isinstance(outermost_of_chain(nest), omp.WsLoop) and not is_alone


def _has_one_share(nest: omp.LoopNest) -> bool:
    """Whether a thread's iterations are consecutive, and it can learn beforehand which they are."""
    op = outermost_of_chain(nest)
    if not _is_shared_out(nest):
        return isinstance(op, omp.WsLoop | omp.Simd)
    assert isinstance(op, omp.WsLoop)
    is_plain = nest.parent is op and not (op.schedule_chunk or op.ordered or op.ordered_depth)
    return is_plain and op.schedule in (None, "static")


def _share_of(nest: omp.LoopNest, builder: Builder) -> tuple[Control, Value]:
    """This thread's iterations. OpenMP shares out two static loops of one length alike."""
    (control,) = controls_of(nest)
    count, first = builder.variable(INDEX, "share"), builder.variable(control.lower.type, "first")
    builder.store(builder.index(0), count)
    builder.store(control.lower, first)
    probe = omp.LoopNest(nest.lower, nest.upper, nest.step, inclusive=nest.inclusive)
    index = probe.body.entry.add_argument(control.lower.type, nest.indices[0].name)
    builder.insert(probe)
    with builder.inside(probe.body):
        so_far = builder.load(count)
        with builder.if_(builder.compare("eq", so_far, 0)):
            builder.store(index, first)
        builder.store(builder.add(so_far, 1), count)
    wrap(probe, omp.WsLoop(schedule="static", nowait=True))
    shared = nest.parent
    assert isinstance(shared, omp.WsLoop)
    shared.schedule = "static"
    return control._replace(lower=builder.load(first)), builder.load(count)


def _version(loop: CountedLoop, table: SymbolTable) -> bool:
    is_shared_out = isinstance(loop, omp.LoopNest) and _is_shared_out(loop)
    bare = BareLoop(loop, table)
    if not all(_is_predictable(hook, bare) for hook in bare.hooks):
        bare.discard()
        return False
    builder, (control,) = bare.builder(), controls_of(loop)
    if isinstance(loop, omp.LoopNest) and is_shared_out:
        control, trips = _share_of(loop, builder)
    else:
        trips = trip_count(builder, control)
    runs = builder.compare("gt", trips, 0)
    branch = _own_branch(loop, bare)
    form = "STRANDLESS" if branch else "WHOLE_LOOP"
    passes = builder.and_then(runs, lambda: _test(builder, bare, control, trips, form))
    if branch:
        site, kind, size = branch.operands
        kind = builder.select(passes, hooks.flags(builder, "CHECKED"), kind)
        branch.replace_with([hooks.ask(builder, _BRANCH, site, kind, size, result=VOID_POINTER)])
    if any(hook.name == THROUGH for hook in bare.hooks):
        with only_if(builder, passes):
            bare.follow_pointers(builder, {bare.loop.indices[0]: control.lower})
    bare.run_if(passes)
    return True


def _own_branch(loop: CountedLoop, bare: BareLoop) -> Operation | None:
    """The hook that begins the strands of a loop which one thread runs, and so may do without."""
    steps = (hook.operands[0].owner for hook in bare.hooks if hook.name == _STEP)
    op = outermost_of_chain(loop)
    begun = (each for each in steps if isinstance(each, Operation) and each.block is op.block)
    return None if isinstance(op, omp.WsLoop) else next(begun, None)


def _is_predictable(hook: Hook, bare: BareLoop) -> bool:
    """Whether its operands can be worked out before the loop, for any iteration."""
    indices = bare.loop.indices
    if hook.name in (ITERATION, _STEP):
        return bare.is_predictable(hook.operands[0], ())
    if hook.name in (VIA, HOLDS):
        return True  # The runtime gives up if the program has device addresses.
    if hook.name == THROUGH:
        return bare.follows_fixed_pointer(hook, indices)
    needed = [hook.address, *hook.size_and_site] if hook.name in STREAMS else hook.operands[:2]
    if any(each.is_defined_in(bare.loop) for each in hook.window):
        return False
    # A test of bounds comes with a stream at the same address.
    return all(bare.is_predictable(value, indices) for value in needed) and (
        hook.name == INSIDE or bare.has_fixed_strides(hook.address, indices)
    )


def _without_repeats(bare: BareLoop) -> Iterator[Hook]:
    """One sweep does for all of the host's like accesses to one element."""
    seen = set()
    for hook in bare.hooks:
        if hook.name in HOST_STREAMS:
            traits = hooks.traits_of(hook.size_and_site[1])
            key = hook.name, bare.symbols.unknown(hook.address), traits - {"ACCUMULATES"}
            if key in seen:
                continue
            seen.add(key)
        yield hook


def _test(builder: Builder, bare: BareLoop, control: Control, trips: Value, form: str) -> Value:
    """Whether the hooks may be left out. `form` names an `accomp_strip_kind`."""
    text, (index,) = Expression(builder, bare), bare.loop.indices
    first, last = (
        {index: control.lower},
        {index: index_after(builder, control, builder.sub(trips, 1))},
    )
    tests, streams, windows = [], [], []
    told = {hook.name: hook.operands[0] for hook in bare.hooks if hook.name in (ITERATION, _STEP)}
    for hook in _without_repeats(bare):
        if hook.name == INSIDE:
            size = text.at(hook.operands[1], first)
            tests += [f"{text.at(hook.operands[0], end)} < {size}" for end in (first, last)]
        elif hook.name in STREAMS:
            ends = ", ".join(text.at(hook.address, end) for end in (first, last))
            size, site = (text.at(each, first) for each in hook.size_and_site)
            window = ", ".join(map(text.name, hook.window))
            within = f"ACCOMP_WITHIN({window}, {ends}, {size})" if window else "0"
            if hook.holder is not bare.loop:
                tests.append(within)
            else:
                windows.append(within)
                verb = f"{within} ? ACCOMP_SKIPS : ACCOMP_READS" if window else STREAMS[hook.name]
                streams.append(f"ACCOMP_ROW({ends}, {size}, {site}, {verb})")
    listed = ", ".join(streams or ["ACCOMP_ROW(0, 0, 0, 0, ACCOMP_SKIPS)"])
    level = text.name(told[ITERATION]) if ITERATION in told else "-1"
    strand = text.name(told[_STEP]) if _STEP in told and form == "WHOLE_LOOP" else "0"
    sweep = f"ACCOMP_STRIP({text.name(trips)}, {level}, {strand}, ACCOMP_{form}, {listed})"
    is_quiet = not told and "0" not in windows
    tests.append(f"(({' && '.join(windows) or 1}) || {sweep})" if is_quiet else sweep)
    return text.value(" && ".join(tests))
