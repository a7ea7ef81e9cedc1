# Time vegan's monoMDS, with its defaults, from random starts.
# Arguments: condensed float64 file, objects, dimensions, least starts, least seconds, output file.
# The output holds the seconds that all fits took, then each map by rows.
suppressMessages(library(vegan))
args <- commandArgs(trailingOnly = TRUE)
n <- as.integer(args[2])
k <- as.integer(args[3])
delta <- structure(readBin(args[1], "double", n * (n - 1) / 2), Size = n, class = "dist")
set.seed(1)
invisible(monoMDS(dist(matrix(runif(30), 10)), k = 2))
maps <- list()
began <- Sys.time()
repeat {
  maps[[length(maps) + 1]] <- monoMDS(delta, k = k)$points
  seconds <- as.double(Sys.time() - began, units = "secs")
  if (length(maps) >= as.integer(args[4]) && seconds >= as.double(args[5])) break
}
writeBin(c(seconds, unlist(lapply(maps, t))), args[6])
