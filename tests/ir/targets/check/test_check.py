"""`accomp check` and -fsanitize=offload report what is wrong, and nothing else."""

import json
import random
import re
from pathlib import Path

import mutation
import pytest
from support import ROOT, TESTS, sources_in

from accomp.driver.runtime_files import INCLUDE_FLAGS

HERE = Path(__file__).parent / "programs"
FINDINGS = 3
EXAMPLE = re.compile(r"### `([\w-]+)`\n[^#]*?```diff\n(.*?)```\n> (\d+): (.*?)\n", re.DOTALL)
OFFLOADS = re.compile(r"acc\s+(parallel|kernels|serial)|omp\s+target", re.IGNORECASE)


def named(paths):
    return [pytest.param(path, id=path.name) for path in sorted(paths)]


def check(accomp, *words, status=0, **environment):
    return accomp("check", "-O0", *words, status=status, **environment)


@pytest.mark.parametrize("source", named(sources_in(TESTS / "acceptance" / "bugs")))
def test_first_error_is_the_marked_bug(accomp, source):
    errors = check(accomp, source, status=FINDINGS).stderr
    line, message = re.search(rf"{source.name}:(\d+):\d+: error: (.*)", errors).groups()
    variable = re.search(r"BUG: (\w+)", source.read_text().splitlines()[int(line) - 1])[1]
    assert re.search(rf"\b{variable}\b", message)


def assert_marked_findings(accomp, source, *flags, **environment):
    marks = (
        re.search(r"FINDING ([\w-]+) (.*)", line) for line in source.read_text().splitlines()[1:]
    )
    expected = [(number, *mark.groups()) for number, mark in enumerate(marks, 2) if mark]
    environment["ACCOMP_CFLAGS"] = ""
    done = check(accomp, "--format=json", *flags, source, status=FINDINGS, **environment)
    found = [each for each in json.loads(done.stderr) if each["kind"] != "compiler"]
    assert sorted((each["line"], each["kind"], each["element"]) for each in found) == expected
    assert all(each["element"].startswith(each["variable"]) and each["fix"] for each in found)
    assert done.stdout == "ran on\n"


@pytest.mark.parametrize("source", named(HERE.glob("findings_*")))
def test_exactly_the_marked_findings(accomp, source):
    assert_marked_findings(accomp, source)


@pytest.mark.parametrize("threads", ["1", "2", "5"])
def test_findings_do_not_depend_on_the_thread_count(accomp, threads):
    assert_marked_findings(accomp, HERE / "findings_exact.c", OMP_NUM_THREADS=threads)


def test_too_few_threads_are_refused(accomp):
    done = check(accomp, HERE / "findings_exact.c", status=2, OMP_THREAD_LIMIT="1")
    assert "needs 4 threads" in done.stderr


def test_too_many_nested_loops_are_refused(accomp, write):
    inner = "#pragma acc loop independent\nfor (int i = 0; i < n; i++)\n" * 17
    start = "int a[1], n = 1;\nint main(void) {\n#pragma acc parallel\n"
    write({"deep.c": start + inner + "a[0] = 1; }"})
    assert "more than 16 nested parallel loops" in check(accomp, "deep.c", status=2).stderr


def test_two_devices(accomp):
    source = HERE / "two_devices.c"
    assert_marked_findings(accomp, source, ACCOMP_CHECK_DEVICES="2")
    assert "from 1 to 8" in check(accomp, source, status=2, ACCOMP_CHECK_DEVICES="9").stderr


def test_stack_overflow_is_named(accomp, write):
    program = """#include <stdio.h>
        #include <stdlib.h>
        static int deep(int n) { volatile char pad[2000] = {0}; return n ? deep(n + 1) + *pad : 0; }
        static void fixed(int n) { double table[1L << 31]; table[n] = 1; printf("%p", table); }
        int main(int count, char **words) {
            if (count == 2) fixed(count);
            if (count == 3) return deep(1);
            double sized[atol("3000000000")];
            printf("%p", sized);
        }"""
    write({"deep.c": program})
    for words, line, name in ([], 8, "sized"), (["a"], 4, "table"), (["a", "b"], 3, "deep"):
        done = check(accomp, "--format=json", "deep.c", "--", *words, status=FINDINGS)
        (found,) = json.loads(done.stderr)
        assert (found["kind"], found["line"], found["variable"]) == ("stack-overflow", line, name)


def right_programs():
    for source in sorted(HERE.glob("right*")):
        if source.suffix != ".expected":
            yield pytest.param(source, Path(f"{source}.expected"), id=source.name)
    exact = TESTS / "programs" / "lowering" / "exact_bytes_f.f90"
    for name in "omp_5_choices.c", "omp_loop_state.f90", "private_defaults.f90":
        source = TESTS / "programs" / "directives" / name
        yield pytest.param(source, source.with_suffix(".expected"), id=name)
    for source in exact, *sources_in(TESTS / "acceptance" / "programs"):
        if OFFLOADS.search(source.read_text()) and not source.name.startswith("lang"):
            yield pytest.param(source, source.with_suffix(".expected"), id=source.name)


@pytest.mark.parametrize(("source", "expected"), list(right_programs()))
def test_right_program_runs_in_silence(accomp, source, expected):
    done = check(accomp, source)
    assert (done.stdout, done.stderr) == (expected.read_text(), "")


def test_declared_pointers_follow_their_targets(accomp):
    done = check(accomp, TESTS / "ir" / "targets" / "cuda" / "programs" / "pointers.f90")
    assert (done.stdout, done.stderr) == ("", "")


@pytest.mark.parametrize(
    ("kind", "diff", "line", "message"),
    [pytest.param(*e, id=e[0]) for e in EXAMPLE.findall((ROOT / "docs" / "check.md").read_text())],
)
def test_documented_example(accomp, write, kind, diff, line, message):
    suffix = "f90" if diff.startswith(" program") else "c"
    for name, dropped in ("faulty", "+"), ("fixed", "-"):
        kept = (each[1:] for each in diff.splitlines(keepends=True) if each[0] != dropped)
        write({f"{name}.{suffix}": "".join(kept)})
    status = FINDINGS if message.startswith("error") else 0
    done = check(accomp, "--format=json", f"faulty.{suffix}", status=status, ACCOMP_CFLAGS="")
    first = json.loads(done.stderr)[0]
    assert (first["kind"], first["line"]) == (kind, int(line))
    assert f"{first['severity']}: {first['message']}" == message
    assert check(accomp, f"fixed.{suffix}", ACCOMP_CFLAGS="").stderr == ""


def test_text_shows_the_source_the_notes_and_the_fix(accomp):
    source = TESTS / "acceptance" / "bugs" / "c_omp_missing_update_to.c"
    lines = check(accomp, source, status=FINDINGS).stderr.replace(str(source), "F").splitlines()
    assert lines[0] == "F:14:25: error: the device reads 'coef[0]', which is newer on the host"
    assert lines[1:3] == [source.read_text().splitlines()[13], " " * 24 + "^"]
    assert [line for line in lines[3:] if line.startswith("F:")] == [
        "F:11:9: note: the host writes it here",
        "F:9:9: note: it was last mapped or transferred here, by 'map(to)'",
        "F:14:25: note: add 'target update to(coef)' after the host's write",
    ]


def test_sarif(accomp, write):
    source = TESTS / "acceptance" / "bugs" / "c_omp_missing_update_to.c"
    write({"a b.c": source.read_text()})
    log = json.loads(check(accomp, "--format=sarif", "a b.c", status=FINDINGS).stderr)
    (run,) = log["runs"]
    result = run["results"][0]
    assert (log["version"], run["tool"]["driver"]["name"]) == ("2.1.0", "accomp")
    assert (result["ruleId"], result["level"]) == ("stale-on-device", "error")
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%20b.c"},
        "region": {"startLine": 14, "startColumn": 25},
    }
    assert result["relatedLocations"][0]["message"]["text"] == "the host writes it here"
    assert "target update to(coef)" in result["message"]["text"]


def test_arguments_status_and_a_crash(accomp, write, tmp_path):
    name = 'od d "{é}".c'
    program = """#include <stdlib.h>
        int main(int count, char **words) {
            int a[2] = {0};
        #pragma acc serial copyin(a)
            a[1] = 1;
            if (count > 2 && a[1])
                abort();
            return atoi(words[1]);
        }"""
    write({name: program})
    assert check(accomp, "--format=json", name, "--", "7", status=7).stderr == "[]\n"
    check(accomp, "--format=json", "-o", "found", name, "--", "7", "x", status=FINDINGS)
    (finding,) = json.loads((tmp_path / "found").read_text())
    assert (finding["file"], finding["line"], finding["notes"][0]["line"]) == (name, 6, 5)
    assert "overwrite" in check(accomp, "-o", name, name, "--", "7", status=2).stderr


def test_whole_build(accomp, tool, write, tmp_path):
    """A callee in another file is followed if it was instrumented, and trusted if it was not."""
    program = """real :: a(9) = 0, b(9) = 0
        !$acc kernels copyin(a, b)
        a = 1; b = 1
        !$acc end kernels
        call fill(a)
        call keep(b)
        open(9, file='log'); write(9, '(f3.1)') a(9)
        x = b(9)
        end"""
    fill = "void fill_(float *a) { a[8] = 2; }"
    write({"main.f90": program, "keep.c": "void keep_(float *b) { b[0] = 2; }", "fill.c": fill})
    tool("cc", "-c", "fill.c")
    accomp("-c", "-fsanitize=offload", "keep.c", command="accomp-cc")
    flags = "-fopenacc", "-fsanitize=offload"
    accomp(*flags, "main.f90", "keep.o", "fill.o", command="accomp-fc", ACCOMP_CFLAGS="")
    for _ in range(2):
        tool("./a.out", status=FINDINGS, ACCOMP_CHECK_FORMAT="json", ACCOMP_CHECK_OUTPUT="found")
    found = map(json.loads, (tmp_path / "found").read_text().splitlines())
    assert [each["element"] for each in found] == ["b(9)", "b(9)"]
    assert (tmp_path / "log").read_text() == "2.0\n"


def test_the_clock_wraps_around(accomp, tool, write):
    program = """void make_late(void);
        int main(void) {
            int a[101] = {0};
            make_late();
        #pragma acc parallel loop
            for (int i = 0; i < 100; i++)
                a[i == 95 ? 5 : i] += 1;
        }"""
    late = """#include "accomp_check_quick.h"
        void make_late(void) { accomp_run.clock = UINT32_MAX - 50; }"""
    write({"long.c": program, "late.c": late})
    tool("cc", "-c", "-fPIC", *INCLUDE_FLAGS, "late.c")
    done = check(accomp, "--format=json", "long.c", "late.o", status=FINDINGS)
    assert [(each["kind"], each["element"]) for each in json.loads(done.stderr)] == [
        ("race", "a[5]")
    ]


@pytest.mark.needs("mpirun")
@pytest.mark.parametrize("flag", ["-UF08", "-DF08"])
def test_mpi_buffers(accomp, flag):
    assert_marked_findings(accomp, HERE / "messages.F90", flag)


@pytest.mark.needs("mpirun")
def test_mpi_requests(accomp):
    assert_marked_findings(accomp, HERE / "requests.c")


def test_gangs_values_are_followed_into_other_files(accomp):
    assert_marked_findings(accomp, HERE / "gang_routines.c", HERE / "gang_callers.c")


@pytest.mark.needs("x86")
def test_some_mutants(accomp):
    def run(*words):
        return accomp(*words, status=None, ACCOMP_CFLAGS="")

    mutants = random.Random(1).sample(mutation.all_mutants(), 8)
    verdicts = {str(mutant): mutation.judge(mutant, run) for mutant in mutants}
    assert "reported" in verdicts.values()
    assert "missed" not in verdicts.values(), verdicts


def test_compiling_warns_of_shared_scalars(accomp, write):
    program = """double a[9];
        void f(void) {
            double t, u = 0, mine;
            int j;
        #pragma omp target teams distribute parallel for private(mine)
            for (int i = 0; i < 9; i++) {
                t = mine = a[i];
                if (t > 0) u = t;
                a[i] = u + mine;
            }
        #pragma omp parallel for
            for (int i = 0; i < 9; i++)
                for (j = 0; j < 9; j++) a[i] += j;
        #pragma acc parallel loop create(t)
            for (int i = 0; i < 9; i++) { t = mine = a[i]; a[i] = t * mine; }
        }"""
    write({"shared.c": program})
    warnings = re.findall(r":(\d+):\d+: warning: (.*)", accomp("translate", "shared.c").stderr)
    expected = {
        "7": "share 't'; accomp makes it private",
        "8": "share 'u'; an iteration may read another's value, so the loop races",
        "13": "share 'j', so it races",
        "15": "a data clause makes the loop's iterations share 't'",
    }
    assert sorted(line for line, _ in warnings) == sorted(expected)
    assert all(expected[line] in message for line, message in warnings)
