# A simulated survey: 50 species at 40 sites, along gradients of moisture and nitrogen.
input:
  path: data/survey.csv
  distance: braycurtis
metadata:
  path: data/survey_sites.csv
  color: management
dimensions: 1-6
starts: 20
