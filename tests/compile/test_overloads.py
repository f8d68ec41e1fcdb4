"""Which orders of headers may change the function that a call reaches."""

import pytest

from torchkiln.compile.overloads import Overloads, read_std_use

HEADERS = {
    "narrow.h": "namespace std { inline Narrow exp(Narrow x) { return x; } }",
    "uses.h": "template <class T> T grow(T x) { return std::exp(x); }",
    "other.h": "template <class T> T shrink(T x) { return std::log(x); }",
    "between.h": '#include "../lib/narrow.h"',
    "whole.h": "#include <lib/between.h>\ntemplate <class T> T grow(T x) { return std::exp (x); }",
}


def test_only_free_functions_count_as_added():
    code = """
        int before(int);
        namespace std {
        template <> struct hash<Narrow> { size_t operator()(Narrow x) const { return mix(x); } };
        using narrow_math::sqrt;
        inline Narrow exp(Narrow x) { if (x) { return helper(x); } return x; }
        void swap(Narrow &, Narrow &);
        Narrow pow(Narrow, int);
        }
        int after(int);
        """
    assert read_std_use(code).adds == {"sqrt", "exp", "pow"}


@pytest.mark.parametrize(
    ("plain", "first", "differ"),
    [
        ("uses.h narrow.h", "narrow.h", True),
        ("narrow.h uses.h", "uses.h", True),
        ("uses.h narrow.h", "narrow.h uses.h", True),
        ("narrow.h uses.h", "narrow.h", False),
        ("uses.h narrow.h", "uses.h", False),
        ("other.h narrow.h", "narrow.h", False),
        ("whole.h between.h narrow.h", "narrow.h", False),
    ],
)
def test_a_call_may_not_move_past_an_overload(plain, first, differ):
    overloads = Overloads({f"/src/lib/{name}": read_std_use(code) for name, code in HEADERS.items()})
    plain, first = ([f"/src/lib/{name}" for name in names.split()] for names in (plain, first))
    assert overloads.differ(plain, first) is differ
