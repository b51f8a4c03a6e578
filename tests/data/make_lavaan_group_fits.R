# Writes lavaan's estimates and standard errors for some models of several groups.
# Usage: Rscript make_lavaan_group_fits.R lavaan_group_fits.json
# The twins' covariances are of body mass, from chapter 4 of Beaujean's Latent Variable Modeling
# Using R. Holzinger and Swineford's data come with lavaan.

suppressMessages(library(lavaan))
pair <- function(...) matrix(c(...)[c(1, 2, 2, 3)], 2, dimnames = rep(list(c("P1", "P2")), 2))
mz <- pair(0.725, 0.589, 0.792)
dz <- pair(0.779, 0.246, 0.837)
pupils <- HolzingerSwineford1939

abilities <- "visual =~ x1 + x2 + x3; textual =~ x4 + x5 + x6; speed =~ x7 + x8 + x9"
by_school <- function(model, options = "") {
  sprintf("cfa('%s', data = pupils, group = 'school', fixed.x = FALSE%s)", model, options)
}
scripts <- list(
  twins = "cfa('
    A1 =~ NA*P1 + c(a, a)*P1; A2 =~ NA*P2 + c(a, a)*P2
    D1 =~ NA*P1 + c(d, d)*P1; D2 =~ NA*P2 + c(d, d)*P2
    A1 ~~ 1*A1 + c(1, 0.5)*A2 + 0*D1 + 0*D2; A2 ~~ 1*A2 + 0*D1 + 0*D2
    D1 ~~ 1*D1 + c(1, 0.25)*D2; D2 ~~ 1*D2
    P1 ~~ c(e2, e2)*P1; P2 ~~ c(e2, e2)*P2
    broad := (a^2 + d^2)/(a^2 + d^2 + e2)
  ', sample.cov = list(mz = mz, dz = dz), sample.nobs = c(534, 328))",
  loadings = by_school(abilities, ", group.equal = 'loadings'"),
  partial = by_school(
    abilities,
    ", std.lv = TRUE, group.equal = c('loadings', 'intercepts'), group.partial = 'x3 ~ 1'"
  ),
  coded = by_school(abilities, ", effect.coding = TRUE, group.equal = c('loadings', 'intercepts')"),
  mediation = by_school(
    "x4 ~ c(a1, a2)*x1; x7 ~ c(b1, b2)*x4 + c*x1; gap := a1*b1 - a2*b2; b1 == 2*b2"
  ),
  blocks = by_school(
    "group: 1\nf =~ x1 + a*x2 + b*x3\ng =~ x4 + x5 + x6\ngroup: 2\nf =~ x1 + a*x2 + b*x3\nx7 ~ f"
  )
)

lines <- sapply(names(scripts), function(name) {
  fit <- suppressWarnings(eval(parse(text = scripts[[name]])))
  table <- parTable(fit)
  rows <- table[grepl("~", table$op), ]
  defined <- table[table$op == ":=", ]
  answer <- list(
    script = scripts[[name]],
    sizes = lavInspect(fit, "nobs"),
    degrees_of_freedom = fitMeasures(fit, "df")[[1]],
    estimates = rows$est,
    errors = rows$se,
    defined = as.list(setNames(defined$se, defined$lhs))
  )
  sprintf('"%s": %s', name, jsonlite::toJSON(answer, auto_unbox = TRUE, digits = I(10)))
})
writeLines(c("{", paste(lines, collapse = ",\n"), "}"), commandArgs(trailingOnly = TRUE)[1])
