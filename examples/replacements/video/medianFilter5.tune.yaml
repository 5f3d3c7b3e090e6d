constraints:
  - src_offset == 0 and dst_offset == 0
  - dst_cols % 4 == 0 and dst_rows % 8 == 0 and src_step % 4 == 0 and dst_step % 4 == 0
global: ["round_up(dst_cols / 4, 32)", "round_up(dst_rows / 8, 2)"]
local: [32, 2]
