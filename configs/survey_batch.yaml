# The survey under three distances and two models: six runs, and a page that compares their maps.
input:
  path: data/survey.csv
  distance: [braycurtis, jaccard, hellinger]
model: [ordinal, interval]
dimensions: 1-4
