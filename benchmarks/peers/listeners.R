# Print the CPU seconds that lme4 takes to fit the model of fit_listeners(lapse=0).
suppressMessages(library(lme4))

rows <- read.csv(commandArgs(trailingOnly = TRUE)[1])
rows$condition <- factor(rows$condition)
rows$VOT <- (rows$VOT - 25) / 10 # glmer converges badly on raw milliseconds
formula <- cbind(k, n - k) ~ 0 + condition + condition:VOT + (1 + VOT | listener)
used <- system.time(glmer(formula, rows, family = binomial))
cat(used[["user.self"]] + used[["sys.self"]], "\n")
