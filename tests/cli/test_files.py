"""Files are written whole or not at all, and the standard streams may be closed."""

import errno
import os
import runpy
import stat
import subprocess
import sys

import click
import pytest
from click.testing import CliRunner

import gaussym as gs
from gaussym.cli import cli
from gaussym.output.files import write_file

MODEL = "x = N(0, u); y = b*x + N(0, v)"
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files and a shell")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.eq").write_text(MODEL)
    return tmp_path


def run(line):
    return CliRunner().invoke(cli, line.split())


def shell(line):
    script = f'gaussym() {{ "$0" -B -m gaussym "$@"; }}; {line}'
    return subprocess.run(["sh", "-c", script, sys.executable], capture_output=True, text=True)


@posix_only
@pytest.mark.parametrize(
    ("command", "suffix"),
    [
        ("compile {} -o", "py"),
        ("diagram {} -o", "dot"),
        ("compare {} --json", "json"),
        ("compare {} --plot", "png"),
    ],
)
def test_the_input_is_never_written_over(command, suffix, folder):
    (folder / f"soft.{suffix}").symlink_to("m.eq")
    (folder / f"hard.{suffix}").hardlink_to("m.eq")
    for output in ("m.eq", f"../{folder.name}/./m.eq", f"soft.{suffix}", f"hard.{suffix}"):
        for model in ("m.eq", f"soft.{suffix}"):
            assert "the model's own file" in run(f"{command.format(model)} {output}").output
    assert (folder / "m.eq").read_text() == MODEL


@posix_only
def test_nor_is_redirected_input(folder):
    assert "the model's own file" in shell("cp m.eq m; gaussym compile - -o m < m").stderr
    assert (folder / "m").read_text() == MODEL


@pytest.mark.parametrize(
    ("command", "bad", "words", "good", "start"),
    [
        ("compile m.eq -o", "K.f90", "end the name in .py", "K.py", b'"""'),
        ("compile m.eq -o", "K.h", "or give --language", "K.h --language c", b"/*"),
        ("compile m.eq --language c -o", "K.R", "end the name in .c", "K.c", b"/*"),
        ("compile m.eq -o", "K.R --language c", "leave out --language", "K.R", b"#"),
        ("compile m.eq -o", ".", "add a file's name", "./K.py", b'"""'),
        ("diagram m.eq -o", "m.tex", "or .dot", "m.dot", b"digraph"),
        ("compare m.eq --backend flint --json", "t.csv", "end the name in .json", "t.json", b"{"),
        ("compare ar1 -n 2 --backend flint --plot", "t.doc", ".png", "t.png", b"\x89PNG"),
    ],
)
def test_a_name_that_does_not_fit_and_its_remedy(command, bad, words, good, start, folder):
    assert words in run(f"{command} {bad}").output
    assert os.listdir() == ["m.eq"]
    assert run(f"{command} {good}").exit_code == 0
    assert (folder / good.split()[0]).read_bytes().startswith(start)


def test_a_missing_folder_and_its_remedy(folder):
    function = gs.Model.parse(MODEL).covariance().compile()
    with pytest.raises(gs.ModelError, match="create the folder out first"):
        function.save("out/V.py")
    (folder / "out").mkdir()
    with pytest.raises(gs.ModelError, match=r"Python, not \.R"):
        function.save("out/V.R")
    function.save("out/V.py")
    assert runpy.run_path("out/V.py")["evaluate"](b=2, u=1, v=1).tolist() == [[1, 2], [2, 5]]


@posix_only
@pytest.mark.parametrize(
    ("before", "command", "name"),
    [
        ("true", "compile dlm -n 3 -o", "old.py"),
        ("ln old.py other.py", "compile dlm -n 3 -o", "old.py"),
        ("true", "diagram dlm -n 30 -o", "old.dot"),
    ],
)
def test_a_write_that_fails_half_way_keeps_the_old_file(before, command, name, folder):
    (folder / name).write_text("old")
    result = shell(f"{before}; ulimit -f 1; gaussym {command} {name}")
    assert "File too large" in result.stderr
    assert (folder / name).read_text() == "old"
    assert set(os.listdir()) <= {"m.eq", name, "other.py"}


def test_a_failed_plot_leaves_no_file(monkeypatch):
    def full_disk(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    assert "No space" in run("compare ar1 -n 2 --backend flint --plot t.png").output
    assert os.listdir() == ["m.eq"]


@posix_only
def test_permissions_and_links_are_those_of_a_plain_write(folder):
    file, link = folder / "file", folder / "link"
    link.symlink_to("file")
    write_file(link, b"first")
    assert file.stat().st_mode == (folder / "m.eq").stat().st_mode
    file.chmod(0o750)
    write_file(link, b"second")
    assert link.is_symlink()
    assert (file.read_bytes(), stat.S_IMODE(file.stat().st_mode)) == (b"second", 0o750)
    (folder / "twin").hardlink_to(file)
    write_file(file, b"3rd")
    assert (folder / "twin").read_bytes() == b"3rd"


@posix_only
def test_streams_can_be_named_as_files(folder):
    source = gs.Model.parse(MODEL).steps.covariance().code("python")
    assert shell("gaussym compile m.eq -o /dev/stdout | cat").stdout == source
    shell("echo first > log; gaussym compile m.eq -o /dev/stdout >> log")
    assert (folder / "log").read_text("utf-8") == "first\n" + source


@posix_only
@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("derive - <&-", 1, "standard input is closed"),
        ("derive m.eq >&-", 1, "standard output is closed"),
        ("--help >&-", 1, "standard output is closed"),
        ("derive m.eq 2>&-", 0, ""),
        ("derive none.eq 2>&-", 1, ""),
        ("compile m.eq -o V.py <&- >&- 2>&- && grep -q evaluate V.py", 0, ""),
    ],
)
def test_a_closed_stream(line, status, message):
    result = shell(f"gaussym {line}")
    assert result.returncode == status
    assert message in result.stderr
    assert len(result.stderr.splitlines()) == bool(message)


def test_a_formula_is_no_file_pattern_on_windows(monkeypatch, folder, capsys):
    (folder / "u_and_b").touch()
    monkeypatch.setattr(click.core, "os", type("Windows", (), {**vars(os), "name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["gaussym", "information", "m.eq", "--expression", "u*b"])
    cli.main(standalone_mode=False)
    assert "u*b" in capsys.readouterr().out
