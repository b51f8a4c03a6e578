"""What `gaussym explain --given` says of an adjustment."""

from click.testing import CliRunner

from gaussym.cli import cli

MODEL = """
    z = N(0, 1); u = N(0, 1)
    x = n*z + u + N(0, 1)
    y = b*x + u + N(0, 1)
    w = y + N(0, 1)
    latent u
"""


def explained(folder, given):
    (path := folder / "model.eq").write_text(MODEL)
    result = CliRunner().invoke(cli, ["explain", str(path), "x", "y", "--given", given])
    assert result.exit_code == 0, result.output
    return [" ".join(line.split()) for line in result.output.splitlines()]


def test_an_instrument_amplifies_the_bias_and_costs_precision(tmp_path):
    lines = explained(tmp_path, "z")
    assert "confounding bias 1/(n^2 + 2)" in lines
    assert "remaining bias 1/2" in lines
    assert lines[-3] == "Large-sample variance of the slope"
    assert lines[-1] == "given z 3/(4*n_)"
    assert not any(line.startswith("Note") for line in lines)


def test_latent_and_affected_controls_are_pointed_out(tmp_path):
    lines = explained(tmp_path, "u,w")
    assert "Note: data cannot be adjusted for the latent u." in lines
    assert "Note: x has an effect on w." in lines


def test_the_members_of_a_family_are_pointed_out(tmp_path):
    assert "Note: x has an effect on w." in explained(tmp_path, "observed")


def test_a_long_slope_comes_in_steps(tmp_path):
    text = "f =~ x + a + b + c\ng =~ y + p + q + r\nh =~ i + j + k + l"
    (path := tmp_path / "model.lav").write_text(text)
    result = CliRunner().invoke(cli, ["explain", str(path), "x", "y", "--given", "observed"])
    assert "slope[x,y] = " in result.stdout
    assert "shown in steps" in result.stderr
    assert len(result.stdout) < 3000
