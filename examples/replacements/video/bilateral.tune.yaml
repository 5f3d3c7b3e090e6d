constraints:
  - src_offset == 0 and dst_offset == 0
  - src_step % 4 == 0 and dst_step % 4 == 0 and dst_cols % 4 == 0
global: ["round_up(dst_cols / 4, 32)", "round_up(dst_rows, 8)"]
local: [32, 8]
