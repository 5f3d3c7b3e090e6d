import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tunesmith.extract.sources.documents import read
from tunesmith.extract.sources.literals import c_strings, python_strings
from tunesmith.syntax.limits import RefusedError

CHUNKS = st.lists(st.text("k1 \n\t\"'\\/*#(){};,é", min_size=1, max_size=6), min_size=1, max_size=5)
SPELLINGS = [
    lambda text: f'R"end({text})end"',
    lambda text: '"' + "".join(f"\\{byte:03o}" for byte in text.encode()) + '"',
    lambda text: 'u8"' + "".join(f"\\x{byte:x}" for byte in text.encode()) + '"',
    lambda text: '"' + "\\\n".join(f"\\u{ord(each):04x}" for each in text) + '"',
    lambda text: '"' + repr(f"'{text}\"")[3:-2].replace('"', '\\"') + '"',
]
GAPS = [" ", "\n", ' /* " */ ', " // it's\n", " \\\n", " + ", "\n<< "]
SOUP = (
    "kernel void k(|global int* a|)|(|{|}|;|\n| |\"|\\|'|/*|*/|//|```|#if A\n|#else\n|#endif\n"
    '|#define A(x) x##y\n|A(|typedef |struct s |__attribute__((|R"(|)"|> |</s>|\\n|,|é'
)


@settings(max_examples=50)
@given(CHUNKS, st.randoms(use_true_random=False))
def test_c_text_survives_any_spelling(chunks, chance):
    literals = (chance.choice(SPELLINGS)(each) + chance.choice(GAPS) for each in chunks)
    assert [*c_strings("s = " + "".join(literals) + '"";')] == [(1, "".join(chunks))]


@settings(max_examples=30)
@given(CHUNKS, st.sampled_from([" ", " + ", "  # it's\n"]))
def test_python_text_survives_any_joint(chunks, gap):
    assert python_strings(f"s = ({gap.join(map(repr, chunks))})") == [(1, "".join(chunks))]


@pytest.mark.parametrize(
    "text",
    [
        '#include "common.inc"\n"ab"',
        '#error it can\'t "work\n"ab"',
        "f(1'000, \"ab\", 'c');",
        '// off \\\n"no"\n"ab"',
        '"a\\ \nb"',
        'LR"(ab)"',
    ],
)
def test_only_literals_count(text):
    assert [string for _, string in c_strings(text)] == ["ab"]


@pytest.mark.parametrize("field", ["+".join("a" * 900), "0x" + "f" * 5000], ids=["sum", "number"])
def test_a_hopeless_f_string_refuses_its_file(field):
    with pytest.raises(RefusedError):
        python_strings(f's = f"{{{field}}}"')


@settings(max_examples=100)
@example(["// cut off in a comm"])
@given(st.lists(st.sampled_from(SOUP.split("|")), max_size=25))
def test_no_wreckage_hides_the_next_sample(tokens):
    whole = "kernel void last(global int* a) { a[0] = 1; }"
    parts = read("s", "".join(tokens) + f"<|endoftext|>{whole}\n", "prose")
    assert whole in [getattr(part, "text", None) for part in parts]


@pytest.mark.parametrize(
    ("text", "strings"),
    [
        ('s.append("f(");\ns.append(type); s.append(" x)");', ["f(HOST_type x)"]),
        ('std::string s = "a;"; /* ; */ s += "b;";', ["a;b;"]),
        ('s << "a" << std::endl; s << "b";', ["a\nb"]),
        ('s = std::string("#define N ") + to_string(n);', ["#define N HOST_to_string_n"]),
        ('s = "a;\\n" + helpers + "b;";', ["a;\n", "b;"]),
        ('s += "a"; other += "b";', ["a", "b"]),
        ('if (x) s += "a"; else s += "b"; s += "c";', ["a", "b", "c"]),
        ('s += "a"; if (x) s += "b"; s += "c";', ["a", "b", "c"]),
        ('s += type; s += " f(int x) {}";', ["HOST_type f(int x) {}"]),
    ],
)
def test_literals_are_joined_only_where_the_host_always_joins_them(text, strings):
    assert [string for _, string in c_strings(text)] == strings


def test_a_value_from_the_host_is_never_taken_for_nothing():
    assert python_strings('s = "#define N " + str(n) + "\\n"') == [(1, "#define N HOST_str_n\n")]
    [(_, text)] = python_strings('s = f"#define FAST {fast}\\n#if FAST\\n#endif"')
    assert "#ifndef HOST_fast\n#error" in text
