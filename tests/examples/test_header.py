"""What the compiler refuses with no flags at all, and what the library refuses before it runs anything."""

import re

import pytest
from workloads import BUILD, ROOT, run

PRELUDE = """#include <vonk.h>
VONK_RECORD(Pair, (int64_t, key), (double, value));
VONK_RECORD(Flags, (bool, on), (vonk_str, name));
VONK_ARRAY(Small, int64_t, 32);
VONK_ARRAY(Large, int64_t, 33);
static double half(Pair p) { return p.value / 2; }
VONK_MAP(half, Pair, double);
static double shift(double x, Pair by) { return x + by.value; }
VONK_MAP_ENV(shift, double, double, Pair);
vonk_rdd *use(vonk_rdd *r, Pair p) { return vonk_map(vonk_map(r, half_fn()), shift_fn(p)); }
"""

# Each is wrong with the first word in place of @, and right with the second.
MISTAKES = {
    "a result unlike the macro line": ("@ f(double x) { return x; } VONK_MAP(f, double, double);", "float", "double"),
    "an input unlike the macro line": ("bool f(@ x) { return x; } VONK_FILTER(f, int64_t);", "int32_t", "int64_t"),
    "a reducer of another type": ("double f(double a, @ b) { return a + b; } VONK_REDUCE(f, double);", "int", "double"),
    "the wrong kind of function": ("void f(vonk_rdd *r) { @(r, half_fn()); }", "vonk_filter", "vonk_map"),
    "another type's output": ("void f(@ out) { vonk_emit_double(out, 1); }", "vonk_out_float", "vonk_out_double"),
    "a missing env": ("void f(vonk_rdd *r, Pair p) { (void)p; vonk_map(r, shift_fn(@)); }", "", "p"),
    "an env of another type": ("void f(vonk_rdd *r, @ p) { vonk_map(r, shift_fn(p)); }", "Flags", "Pair"),
    "too large an env": ("bool f(bool x, @ e) { return x && e.at[0]; } VONK_FILTER_ENV(f, bool, @);", "Large", "Small"),
    "a raw pointer as a field": ("VONK_RECORD(R, (int64_t, key), (@, name));", "char *", "vonk_str"),
}
LANGUAGES = {"c": ["gcc", "-x", "c", "-std=c11"], "c++": ["g++", "-x", "c++", "-std=c++17"]}


def compile_only(language, source, *flags):
    return run([*LANGUAGES[language], "-fsyntax-only", f"-I{ROOT}/include", *flags, "-"], input=PRELUDE + source)


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("mistake", MISTAKES)
def test_the_compiler_refuses(mistake, language):
    template, wrong, right = MISTAKES[mistake]
    accepted = compile_only(language, template.replace("@", right), "-Wall", "-Wextra", "-Wpedantic", "-Werror")
    assert accepted.returncode == 0, accepted.stderr
    assert compile_only(language, template.replace("@", wrong)).returncode != 0


def test_a_function_on_the_wrong_type_names_both_types_and_the_line(tmp_path):
    main = """int main(int argc, char **argv) {
        vonk_ctx *ctx = vonk_start(&argc, argv);
        Flags flags = {true, {"a", 1}};
        int64_t count;
        return vonk_count(vonk_map(vonk_parallelize(ctx, vonk_span_Flags(&flags, 1), 1), half_fn()), &count, NULL);
    }"""
    (tmp_path / "wrong.c").write_text(PRELUDE + main)
    built = run(["gcc", f"-I{ROOT}/include", "wrong.c", f"-L{BUILD}", "-lvonk", f"-Wl,-rpath,{BUILD}"], cwd=tmp_path)
    assert built.returncode == 0, built.stderr
    done = run([tmp_path / "a.out"])
    assert done.returncode == 3  # VONK_ETYPE
    assert all(word in done.stderr for word in ("half", "wrong.c:7", "Pair", "Flags"))


def test_the_shared_library_exports_only_the_public_api():
    headers = "".join(path.read_text() for path in (ROOT / "include").rglob("*.h"))
    declared = set(re.findall(r"VONK_API [^(;]*?(vonk_\w+)(?:[(;]| __attribute__)", headers))
    listing = run(["nm", "--dynamic", "--defined-only", "--format=just-symbols", BUILD / "libvonk.so"])
    assert set(listing.stdout.split()) == declared
