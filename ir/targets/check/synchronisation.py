"""The calls through which threads order each other: locks, C's atomics, and POSIX threads."""

from __future__ import annotations

import re

from accomp.ir.core.builder import Builder, SymbolTable
from accomp.ir.core.operations import Operation, Value
from accomp.ir.core.types import BOOL, I32, MemRefType, pointee_of
from accomp.ir.dialects import lang
from accomp.ir.targets.check import hooks
from accomp.ir.targets.check.accesses import Accesses
from accomp.ir.transforms.device.runtime import only_if
from accomp.ir.transforms.device.spans import SIZE, byte_count

_OPENMP_LOCK = re.compile(r"(?:accomp_)?omp_(set|unset|test)_(?:nest_)?lock_?")
_POSIX_LOCK = re.compile(
    r"(?:pthread_(?:mutex|spin|rwlock)|mtx)_(?:try|timed|clock)?(un|rd|wr|)lock"
)
_NEW_LOCK = re.compile(
    r"(accomp_)?omp_init_(nest_)?lock(_with_hint)?_?|(pthread_(mutex|spin|rwlock)|mtx)_init"
)
_CONDITION_WAIT = re.compile(r"(pthread_cond|cnd)_(timed|clock)?wait")
_SIGNALS = re.compile(r"(pthread_cond|cnd)_(signal|broadcast)|sem_post|pthread_barrier_wait")
_RECEIVES = re.compile(r"sem_(try|timed|clock)?wait|pthread_barrier_wait")
_ONCE = ("pthread_once", "call_once")
_ATOMIC = re.compile(r"(atomic|__atomic|__sync)_(\w+?)(_explicit|_n)?")
_ATOMIC_STORES = ("store", "flag_clear", "lock_release")
_FIXED_ORDERS = {"lock_release": "RELEASE", "lock_test_and_set": "ACQUIRE"}


class Synchronisation:
    def __init__(self, table: SymbolTable, accesses: Accesses) -> None:
        self._table, self._accesses = table, accesses

    def instrument(self, op: Operation, name: str) -> bool:
        """False if the call is none of these."""
        before, after = Builder.before(op, self._table), Builder.after(op, self._table)
        if _NEW_LOCK.fullmatch(name):
            hooks.call(before, "accomp_check_new_lock", before.convert(op.operands[0], SIZE, True))
            return False  # It also writes the lock, as any unknown call may.
        if lock := _OPENMP_LOCK.fullmatch(name):
            taken = after.convert(op.result, BOOL) if lock[1] == "test" else None
            _lock(before, after, op.operands[0], "un" if lock[1] == "unset" else "", taken)
        elif lock := _POSIX_LOCK.fullmatch(name):
            taken = None if lock[1] == "un" else _succeeded(after, op)
            _lock(before, after, op.operands[0], lock[1], taken)
        elif _CONDITION_WAIT.fullmatch(name):
            _lock(before, after, op.operands[1], "un")
            hooks.call(before, "accomp_check_give_up_turn")
            hooks.call(after, "accomp_check_acquired", after.convert(op.operands[1], SIZE, True))
            hooks.call(after, "accomp_check_receive", op.operands[0])
        elif _SIGNALS.fullmatch(name) or _RECEIVES.fullmatch(name):
            if _SIGNALS.fullmatch(name):
                hooks.call(before, "accomp_check_signal", op.operands[0])
            if _RECEIVES.fullmatch(name):
                hooks.call(before, "accomp_check_give_up_turn")
                with only_if(after, _succeeded(after, op) if name.startswith("sem") else None):
                    hooks.call(after, "accomp_check_receive", op.operands[0])
        elif name in _ONCE:
            how, order = hooks.flags(after, "LOADS", "INITIALIZES"), hooks.flags(after, "ACQ_REL")
            hooks.around_atomic(op, after, op.operands[0], how, order)
        elif atomic := _ATOMIC.fullmatch(name):
            has_order = atomic[1] == "__atomic" or atomic[3] == "_explicit"
            self._atomic(op, atomic[2], has_order or atomic[2] == "thread_fence")
        elif _updates_atomic_variable(op):
            self._atomic(op, "update", False)
        else:
            return False
        return True

    def _atomic(self, op: Operation, action: str, has_order: bool) -> None:
        before, after = Builder.before(op, self._table), Builder.after(op, self._table)
        if action in ("is_lock_free", "signal_fence"):
            return
        fixed = _FIXED_ORDERS.get(action, "SEQ_CST")
        order = after.convert(op.operands[-1], I32) if has_order else hooks.flags(after, fixed)
        if action in ("thread_fence", "synchronize"):
            hooks.call(after, "accomp_check_fence", order)
            return
        address = op.operands[0]
        size = byte_count(before, pointee_of(address.type))
        traits = [] if action == "init" else ["ATOMIC"]
        self._accesses.hook(before, "READ" if action == "load" else "WRITE", address, size, traits)
        if action == "init":
            return
        is_used = bool(op.results and op.result.users) or action.startswith("compare")
        verbs = ["STORES" if action in _ATOMIC_STORES else "UPDATES"] if action != "load" else []
        how = hooks.flags(after, *verbs, *(["LOADS"] if is_used else []))
        if action.startswith(("compare", "bool_compare")):
            swapped = after.convert(op.result, BOOL)
            how = after.select(swapped, how, hooks.flags(after, "LOADS"))
            if has_order:
                order = after.select(swapped, after.convert(op.operands[-2], I32), order)
        hooks.around_atomic(op, after, address, how, order)
        if action.startswith("compare"):
            # The expected value is plain memory, which a failure overwrites.
            self._accesses.hook(after, "READ", op.operands[1], size)
            with only_if(after, after.compare("eq", after.convert(op.result, I32), 0)):
                self._accesses.hook(after, "WRITE", op.operands[1], size)


def _succeeded(builder: Builder, call: Operation) -> Value:
    return builder.compare("eq", call.result, 0)


def _lock(
    before: Builder, after: Builder, lock: Value, action: str, taken: Value | None = None
) -> None:
    """`action` is as in the names of POSIX: `un`, `rd`, or another for sole use."""
    if action == "un":
        hooks.call(before, "accomp_check_releasing", before.convert(lock, SIZE, True))
        hooks.call(after, "accomp_check_released")
        return
    hooks.call(before, "accomp_check_will_acquire", before.convert(lock, SIZE, True))
    hook = "accomp_check_acquired_to_read" if action == "rd" else "accomp_check_acquired"
    with only_if(after, taken):
        hooks.call(after, hook, after.convert(lock, SIZE, True))


def _updates_atomic_variable(op: Operation) -> bool:
    """Whether it is `x++` or `x += y` of an `_Atomic` variable."""
    if not isinstance(op, lang.Macro) or not op.text.startswith("({*0}"):
        return False
    address = op.operands[0].type
    return isinstance(address, MemRefType) and "_Atomic" in address.pointee.qualifiers
