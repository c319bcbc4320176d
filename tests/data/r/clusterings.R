# Writes clusterings.txt: a name, a number of rows and the values by row on each line. Rows and labels count from 0.
# Run with R 4.5, cluster, e1071, fpc, clValid and ConsensusClusterPlus.
suppressMessages({library(cluster); library(e1071); library(fpc); library(clValid); library(ConsensusClusterPlus)})
out <- file("clusterings.txt", "w")
put <- function(name, x) writeLines(paste(name, NROW(x), paste(signif(t(x), 13), collapse = " ")), out)
pdf(NULL)
set.seed(1)
n <- 36
X <- round(matrix(rnorm(n * 6), n) + 1.1 * matrix(rnorm(18), 3)[rep(1:3, n / 3), ], 4)
rownames(X) <- paste0("g", 1:n)
put("X", X)

for (metric in c("euclidean", "manhattan"))
  put(paste0("pam_", metric), sapply(2:9, function(k) n * pam(X, k, metric = metric)$objective[["swap"]]))

fuzzy <- cmeans(X, 3, iter.max = 10000, control = list(reltol = 1e-16))
put("memberships", fuzzy$membership)
put("e1071", sapply(c("partition.coefficient", "partition.entropy", "xie.beni"), function(i) fclustIndex(fuzzy, X, i)))

classes <- matrix(runif(n * 5) < 0.2, n, dimnames = list(rownames(X), paste0("class", 1:5)))
classes[, 5] <- 1:n == 7
put("classes", classes + 0)
valid <- clValid(X, 2:3, "hierarchical", "biological", method = "complete", annotation = classes)
put("clvalid", measures(valid)[, , 1])

drawn <- list()
recording <- function(data, ...) {
  drawn[[length(drawn) + 1]] <<- rownames(X) %in% rownames(data)
  hclustCBI(data, ...)
}
boot <- clusterboot(X, 20, clustermethod = recording, k = 5, method = "average", scaling = FALSE, count = FALSE)
put("boot_drawn", do.call(rbind, drawn[-1]) + 0)
put("clusterboot", rbind(boot$bootmean, boot$bootbrd, boot$bootrecover))

settings <- list(rows = list(1, "euclidean"), features = list(0.7, "pearson"))
for (name in names(settings)) {
  share <- settings[[name]][[1]]
  result <- suppressMessages(ConsensusClusterPlus(t(X), 4, 12, 0.8, share, distance = settings[[name]][[2]], seed = 2))
  set.seed(2)
  samples <- replicate(12, ConsensusClusterPlus:::sampleCols(t(X), 0.8, share), simplify = FALSE)
  put(paste0(name, "_rows"), t(sapply(samples, `[[`, "subcols")) - 1)
  if (share < 1) put(paste0(name, "_features"), t(sapply(samples, `[[`, "subrows")) - 1)
  put(paste0(name, "_matrix"), result[[3]]$consensusMatrix)
  put(paste0(name, "_labels"), result[[3]]$consensusClass - 1)
  means <- calcICL(result)
  items <- subset(means$itemConsensus, k == 3)
  put(paste0(name, "_items"), tapply(items$itemConsensus, list(factor(items$item, rownames(X)), items$cluster), sum))
  put(paste0(name, "_clusters"), means$clusterConsensus[means$clusterConsensus[, "k"] == 3, 3])
}
close(out)
