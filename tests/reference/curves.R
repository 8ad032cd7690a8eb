# Writes curves.csv: R's bases for a skewed sample with ties, then for four new values.
library(splines)
set.seed(1)
x <- round(rlnorm(30, 0, 0.6), 1)
new <- c(min(x) - 0.1, 0.77, 1.55, max(x) + 0.2)
table <- data.frame(x = c(x, new), fitted = rep(1:0, c(length(x), length(new))))
calls <- c("ns(x, df=1)", "ns(x, df=2)", "ns(x, df=3)", "ns(x, df=5)", "bs(x, df=3)",
           "bs(x, df=6)", "poly(x, 1)", "poly(x, 3)")
for (call in calls) {
  basis <- eval(parse(text = call))
  both <- rbind(basis, suppressWarnings(predict(basis, new)))
  table[paste0(call, "[", seq_len(ncol(both)), "]")] <- signif(both, 10)
}
table["scale(x)"] <- signif((table$x - mean(x)) / sd(x), 10)
write.csv(table, "curves.csv", row.names = FALSE)
