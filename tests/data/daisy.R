# Writes daisy_table.csv and Gower's distances between its rows: Rscript daisy.R
set.seed(1)
n <- 14
table <- data.frame(
  age = round(rnorm(n, 50, 12)), dose = round(rexp(n), 3), constant = 7,
  site = factor(sample(c("north", "south", "east"), n, TRUE)),
  stage = ordered(sample(c("I", "II", "IV"), n, TRUE), c("0", "I", "II", "III", "IV")),
  smoker = runif(n) < 0.4, treated = runif(n) < 0.5
)
for (column in c("age", "site", "stage", "smoker")) table[sample(n, 3), column] <- NA
write.csv(table, "daisy_table.csv", row.names = FALSE)
writeLines(sprintf("%.15g", cluster::daisy(table, "gower")), "daisy_distances.txt")
