# Great-circle distances between 22 cities. They lie on a globe, so a flat map cannot hold them.
input: data/cities.csv
dimensions: 1-5
