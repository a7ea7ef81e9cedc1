# What the four recipes run. Put your own data and settings here.
input:
  path: ../configs/data/survey.csv
  distance: braycurtis
dimensions: 1-6
starts: 200
store: results
