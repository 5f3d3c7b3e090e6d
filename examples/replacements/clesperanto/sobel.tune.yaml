local: [32, 4, 2]
