# The same experiment, on worker jobs that mdsflow submits and replaces if they are lost.
input:
  path: ../configs/data/survey.csv
  distance: braycurtis
dimensions: 1-6
starts: 200
store: results
cluster:
  kind: slurm
  jobs: 2
  cores: 1
  memory: 2GiB
  walltime: "00:30:00"
