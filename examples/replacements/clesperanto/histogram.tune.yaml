parameters: {GROUP: [256, 1024]}
constraints: [step_size_x == 1 and step_size_y == 1 and step_size_z == 1]
global: global_x * GROUP
local: GROUP
