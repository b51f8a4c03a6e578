# Runs each script of a JSON list, and writes what lavaan made of its fit, at made-up values.
# Usage: Rscript ask_lavaan.R scripts.json answers.json

suppressMessages(library(lavaan))
paths <- commandArgs(trailingOnly = TRUE)
set.seed(1)
variables <- c(paste0("x", 1:9), paste0("y", 1:3), paste0("z", 1:3))
d <- as.data.frame(matrix(rnorm(60 * 15), 60, dimnames = list(NULL, variables)) + rnorm(60))
S <- cov(d)
d$g2 <- rep(1:2, 30)
d$g3 <- rep(1:3, 20)

# Nothing is estimated, and lavaan may not pick other markers by the data.
unfitted <- function(name) function(...) {
  extra <- list(do.fit = FALSE, fixed.x = FALSE, h1 = FALSE, baseline = FALSE, check.start = FALSE)
  if ("bad.marker.crit" %in% names(lavOptions())) extra$bad.marker.crit <- 0
  do.call(name, c(list(...), extra), envir = asNamespace("lavaan"))
}

answer <- function(script) {
  scope <- list2env(sapply(c("sem", "cfa", "growth", "lavaan"), unfitted))
  fit <- eval(parse(text = script), scope)
  model <- fit@Model
  x <- round(runif(model@nx.free, 0.2, 0.9), 2)
  table <- parTable(fit)
  if (any(table$op == "==")) {
    # All constraints here are linear, so one projection meets them.
    jacobian <- round(lav_func_jacobian_simple(model@ceq.function, x), 4)
    x <- x - drop(MASS::ginv(jacobian) %*% model@ceq.function(x))
  }
  model <- lav_model_set_parameters(model, x)
  implied <- lav_model_implied(model)
  table$value <- lav_model_get_parameters(model, type = "user")
  repeated <- duplicated(paste(table$lhs, table$op), fromLast = TRUE)
  rows <- table[grepl("~", table$op), ]
  moments <- lapply(seq_along(implied$cov), function(g) list(
    observed = I(lavNames(fit, block = g)),
    covariance = implied$cov[[g]],
    mean = I(if (is.null(implied$mean[[g]])) 0 else drop(implied$mean[[g]]))
  ))
  if (length(moments) > 1) moments <- list(list(groups = moments, group = rows$block))
  c(moments[[1]], list(
    script = script,
    rows = trimws(paste(rows$lhs, rows$op, rows$rhs)),
    free = as.integer(rows$free > 0),
    values = rows$value,
    count = length(x) - if (any(table$op == "==")) qr(jacobian)$rank else 0,
    defined = as.list(setNames(table$value, table$lhs)[table$op == ":=" & !repeated])
  ))
}

lines <- sapply(jsonlite::fromJSON(paths[1]), function(script) {
  failed <- function(error) list(script = script, error = conditionMessage(error))
  result <- tryCatch(suppressMessages(suppressWarnings(answer(script))), error = failed)
  jsonlite::toJSON(result, auto_unbox = TRUE, digits = I(11))
})
writeLines(c("[", paste(lines, collapse = ",\n"), "]"), paths[2])
