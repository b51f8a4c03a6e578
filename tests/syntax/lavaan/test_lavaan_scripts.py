"""R scripts as people write them."""

import re
from random import Random

import pytest

import gaussym as gs
from gaussym.syntax.lavaan import parameter_table

read = gs.Model.from_lavaan
TEXT = "f =~ x1 + x2 + x3"
M = f"m <- '{TEXT}'\n"
STANDARD = "cfa(std.lv = TRUE, fixed.x = FALSE)"


@pytest.mark.parametrize(
    "script",
    [
        M + "fit <- cfa(m, data = d, std.lv = T)",
        f'library(lavaan) # it\'s here\nm = "{TEXT}"; fit = lavaan::cfa(model=m, d, std.lv=TRUE)',
        f"r'-({TEXT})-' -> m\ncfa(dat = d, mod = m, std.lv = 1) -> fit",
        f"summary(cfa('{TEXT}', d, std_lv = TRUE,), fit.measures = TRUE)",
        f"m <- ‘{TEXT} # the authors’ own’\nfit <- cfa(m, d, std.lv = “TRUE”)",
        f"> m <- '\n+ {TEXT}'\n> cfa(m, d,\n+ std.lv = T)\nlavaan 0.7-2 ended normally",
        M + "d %>% filter(x1 > 0) %>%\n  cfa(m, data = ., std.lv = T) %>% summary()",
        M + "d |> cfa(model = m, std.lv = T)",
        M + "d |> cfa(m, data = _, std.lv = T)",
        M + "standard <- !FALSE\ncfa(m, d[d$g == 1, ], std.lv = standard, se = what, cl = cl)",
        M + "o <- list(std = TRUE)\ncfa(m, d, std.lv = o$std, ordered = F, group = NULL)",
        M + "do.call(cfa, list(model = m, data = d, std.lv = TRUE))",
        M + "cfa <- cfa(m, d, std.lv = T)\nsummary(cfa)\nm <- 'y ~ x'\n# sem(m, d)",
        M + "run <- function(data, n = 2) {\n  cfa(m, data, std.lv = T)\n}",
        M + "for (i in 1:3) {\n if (i > 1) print(i)\n else fits[[i]] <- cfa(m, d, std.lv = T)\n}",
        M + "cfa(m, sample.cov = S, sample.n = 9, std.lv = T, missing = 'ml', fixed.x = TRUE)",
        M + "this is not R\ncfa(m, d, std.lv = T, control = list(iter.max = 1e4), est = 'MLR')",
        "m <- 'y ~ x'\nm <- 'f =~ x1'\nm <- paste(m, '+ x2\\n + x3')\ncfa(m, d, std.lv = T)",
        "m <- paste('f =~', paste0('x', 1:3, collapse = ' + '))\ncfa(m, d, std.lv = T)",
        M + "for (e in c('ML', 'GLS')) cfa(m, d, std.lv = T, estimator = e)",
        M + "cfa(m, d, std.lv = T, estimator = 'fabin3', missing = 'listwise', se = kind)",
        f"Here's my model\n{M}cfa(m, d, std.lv = T)\nI don’t see why it's wrong",
        M + "all <- list(a = 'y ~ x')\nall$a <- m\nall[['b']] <- T\ncfa(all$a, d, std.lv = all$b)",
        f"R> {M}R> cfa(m, d,\n+    std.lv = T)",
        f"It's `cfa()`:\n```{{r a, echo=F}}\n{M}```\n```\nsem(\n```\n``` r\ncfa(m, d, std.lv = T)",
        f"Here's mine:\r\n  ```\r\n{M}cfa(m, d, std.lv = T)\r\n  ```\r\nWhy doesn't sem(m) work?",
        "a <- 'f =~ x1 + x2'\ncfa(c(a, sprintf('f =~ x%d', 3)), d, std.lv = T)",
    ],
)
def test_a_script_gives_its_fit(script):
    model = read(script)
    assert re.sub(r'(estimator|missing) = "\w+", ', "", model.reading.call) == STANDARD
    assert model.covariance().scalar("x1", "x3") == "lambda_x1*lambda_x3"
    assert parameter_table(script) == parameter_table(TEXT, std_lv=True)


SEVERAL = M + "a <- cfa(m, d)\nb <- update(a, std.lv = TRUE)\na <- cfa(m, d, group = 'g')"


def test_several_fits_ask_which():
    with pytest.raises(gs.ModelError, match=r"1 \(a, line 2\), 2 \(b, line 3\) and 3 .*fit=1"):
        read(SEVERAL)
    with pytest.raises(gs.ModelError, match=r"several fits: 1 \(a, line 2\) and 3"):
        read(SEVERAL, fit="a")
    with pytest.raises(gs.ModelError, match="no fit 'c'"):
        read(SEVERAL, fit="c")
    assert read(SEVERAL, fit=1).reading.call == "cfa(fixed.x = FALSE)"
    assert read(SEVERAL, fit="b").reading.call == read(SEVERAL, fit="2").reading.call == STANDARD
    assert read("a <- 'y ~ x'\nb <- 'y ~ z'", fit="b").observed == ("y", "z")


@pytest.mark.parametrize(
    "text",
    [
        "m <- 'y ~ label('b')*x'",
        "m <- 'y ~ 'b'*x'  # it's short",
        'm = "\n# the "best" one\ny ~ b*x"',
        "m <- '\ny ~ b*x # the parents'\ny ~~ y'",
        "'y ~ b*x’",
    ],
)
def test_a_lone_model_may_hold_the_quotes_that_wrap_it(text):
    assert parameter_table(text)[0] == parameter_table("y ~ b*x")[0]


def test_keywords_take_the_place_of_the_call():
    assert (
        read(M + "sem(m, d, std.lv = flag)", function="cfa", std_lv=True).reading.call == STANDARD
    )


@pytest.mark.parametrize(
    ("rest", "words", "mended"),
    [
        ("cfa(m, d, ordered = names(d))", "ordered= is not", "cfa(m, d)"),
        ("cfa(m, d, c('x1', 'x2'))", "ordered= is not", "cfa(m, d)"),
        ("cfa(m, d, group = 'sex')", "Groups.from_lavaan", "cfa(m, d)"),
        ("cfa(m, d, estimator = e, mimic = 'EQS')", "value of estimator", "cfa(m, d)"),
        ("cfa(m, d, correlation = T)", "correlation= is not", "cfa(m, d)"),
        ("cfa(m, d, estimator = 'IV')", "choose among", "cfa(m, d, estimator = 'ml')"),
        ("cfa(m, d, stdlv = F)", "did you mean 'std.lv'", "cfa(m, d, std.lv = F)"),
        ("cfa(m, d, std.lv = ask())", "value of std.lv", "cfa(m, d, std.lv = F)"),
        ("T <- nrow(d); cfa(m, d, std.lv = T)", "value of std.lv", "cfa(m, d, std.lv = F)"),
        ("cfa(m, d, NULL, 'w')", "its name", "cfa(m, d, NULL, sampling.weights = 'w')"),
        ("f <- function(...) cfa(m, d, ...)", "write them out", "f <- function(...) cfa(m, d)"),
        ("m <- readLines('m.lav'); cfa(m, d)", "not known", "cfa(m, d)"),
        ("if (x) m <- 'y ~ x'\ncfa(m, d)", "not known", "cfa(m, d)"),
        ("for (i in 1:2) m <- paste(m, '+ z')\ncfa(m, d)", "not known", "cfa(m, d)"),
        ("a <- list(m = m); a[[k]] <- 'y ~ x'; cfa(a$m, d)", "not known", "cfa(m, d)"),
        ("m[2] <- 'y ~ x'\ncfa(m, d)", "not known", "cfa(m, d)"),
        ("m %<>% gsub('x', 'y', .)\ncfa(m, d)", "not known", "cfa(m, d)"),
        ("g <- function() m <<- 'y ~ x'\ng(); cfa(m, d)", "not known", "cfa(m, d)"),
        ("g <- function(m) cfa(m, d)", "not known", "cfa(m, d)"),
        ("lapply(models, cfa, data = d)", "not known", "cfa(m, d)"),
        ("cfa(m, d std.lv = F)", "not R code", "cfa(m, d, std.lv = F)"),
        ("cfa(m, d, missing = 'default)", "not closed", "cfa(m, d, missing = 'default')"),
    ],
)
def test_what_cannot_be_known_is_refused_by_name(rest, words, mended):
    with pytest.raises(gs.ModelError, match=words):
        read(M + rest)
    assert parameter_table(M + mended) == parameter_table(TEXT)


def test_another_packages_function_asks_how_to_read():
    script = M + "fit <- bcfa(m, d, std.lv = TRUE)"
    with pytest.raises(gs.ModelError, match=r'bcfa\(\).*function="sem"'):
        read(script)
    assert read(script, function="cfa", std_lv=True).reading.call == STANDARD


def test_a_mistake_is_placed_in_the_script():
    with pytest.raises(gs.ModelError, match=r"^line 3, column 7: interactions"):
        read("library(lavaan)\nm <- '\n y ~ a:b'\nsem(m, d)")
    with pytest.raises(gs.ModelError, match=r"^line 7, column 7: interactions"):
        read("Prose\n```{r}\nx <- 1\n```\n```{r}\nm <- '\n y ~ a:b'\nsem(m, d)\n```")


def test_a_script_is_never_run_and_cannot_grow_without_bound(tmp_path):
    path = (tmp_path / "made").as_posix()
    assert read(M + f"file.create('{path}'); cfa(m, d)").observed == ("x1", "x2", "x3")
    assert not list(tmp_path.iterdir())
    for doubling in ("m <- paste(m, m)\n", "m <- c(m, m)\n"):
        with pytest.raises(gs.ModelError, match="not known"):
            read(M + doubling * 60 + "cfa(m, d)")
    with pytest.raises(gs.TooLargeError):
        read(M + "cfa(" * 1000)


def test_a_damaged_script_gives_a_model_or_a_message():
    rng, accepted = Random(0), 0
    pieces = [*"(){}[]'\",;\n$=\\`-!", "<-", "%>%", "|>", "if", "function", "::", "1e999", "c()"]
    whole = SEVERAL + "\nif (a) {x[[1]] <- paste0(m, 1:2)} else for (i in v) f(\\(x) -x)"
    for _ in range(500):
        script = whole
        for _ in range(2):
            k = rng.randrange(len(script))
            script = script[:k] + rng.choice(pieces) + script[k + rng.randrange(3) :]
        try:
            accepted += bool(read(script, fit=2).parameters)
        except gs.GaussymError:
            continue
    assert 50 < accepted < 450
