constraints: [scalar0 == 3 and scalar1 == 3 and scalar2 == 3]
local: [32, 4, 2]
