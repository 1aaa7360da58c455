"""Fuzzes one reader with atheris: `python fuzz/parsers.py SUFFIX [libFuzzer options]`.

For example, `python fuzz/parsers.py .wrl -max_total_time=600`. The seeds are the tests' samples and, where
../shared is present, its small cases. An input that fails is saved in the working directory.
"""

import random
import shutil
import sys
import tempfile
from pathlib import Path

import atheris

PROJECT = Path(__file__).resolve().parents[1]
CASES = PROJECT.parent / "shared/reference/cases"
sys.path[:0] = [str(PROJECT), str(PROJECT / "test")]

with atheris.instrument_imports(include=["body_tools.formats"]):
    from format_mutations import assert_body_or_model_error, mutated
    from format_samples import FILES, write_samples

SUFFIXES = sorted({Path(name).suffix for name in FILES})


def mutate(data, max_size, seed):
    """Changes of single bytes seldom get past the syntax, so most changes are of words and lines."""
    chooser = random.Random(seed)
    return atheris.Mutate(data, max_size) if chooser.random() < 0.25 else mutated(data, chooser)[:max_size]


def fuzz(suffix, options, folder):
    models, corpus = folder / "models", folder / "corpus"
    if CASES.is_dir():
        shutil.copytree(CASES, models, copy_function=shutil.copyfile)
    corpus.mkdir()
    for index, seed in enumerate(write_samples(models).rglob(f"*{suffix}")):
        shutil.copyfile(seed, corpus / str(index))
    path = models / f"fuzzed{suffix}"

    def try_input(data):
        path.write_bytes(data)
        assert_body_or_model_error(path)

    arguments = [sys.argv[0], str(corpus), "-max_len=16384", "-timeout=20", *options]
    atheris.Setup(arguments, try_input, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in SUFFIXES:
        sys.exit(f"usage: {sys.argv[0]} {'|'.join(SUFFIXES)} [libFuzzer options]")
    with tempfile.TemporaryDirectory() as temporary:
        fuzz(sys.argv[1], sys.argv[2:], Path(temporary))
