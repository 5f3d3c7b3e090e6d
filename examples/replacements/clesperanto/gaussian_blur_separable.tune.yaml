constraints: ["N in (9, 17)"]
global: global_x * global_y * global_z / 8
local: 256
