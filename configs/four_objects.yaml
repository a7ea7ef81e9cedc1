# Four objects that nearly fit a plane: stress is 0.100105 in one dimension and 0.003401 in two.
input: data/four_objects.csv
model: ratio
