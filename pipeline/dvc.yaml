# Usage: dvc repro
# The store is not an output: DVC deletes a stage's outputs before it runs, and the fits would go with them.
stages:
  mds:
    cmd: mdsflow run experiment.yaml --export export
    deps:
      - experiment.yaml
      - ../configs/data/survey.csv
    outs:
      - export
