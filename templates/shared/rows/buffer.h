/* Rows in buffers, between order.c, buffer.c, which cuts them into words, and teams.c, which shares those out. */

typedef struct vkgen_buffer_rows {
  const vkgen_row_job *job;
  const vkgen_operands *operands;
  vkgen_walk walk; /* the reduced dims and then the kept ones, each in the leader's order */
  uint32_t reduced_rank;
  uint32_t leader;  /* an output that is written at each element, or else the largest input */
  uint32_t crosser; /* an input that runs along the rows where the leader runs across, or the other way about */
  bool kept_lanes;
  bool is_crossed; /* one tensor runs along the rows, and another across them */
  bool leader_is_along;
  bool is_unaligned; /* what it writes of a row, or across rows, does not start with a sector of memory */
  vkgen_lines lines;
  uint32_t reduced_units, kept_units;
  uint32_t patched_width, places; /* with patches, threads cover more places than there are kept units */
  uint32_t run; /* the units of a row that come before those of the next, if they are few; else 1 */
  uint32_t near_units; /* the kept units that lie closer together than a row's own units, or its runs, do */
} vkgen_buffer_rows;

#define VKGEN_SECTOR_BYTES 32

/* Chooses the leader and the crosser, and makes the walk. */
void vkgen_order_dims(vkgen_buffer_rows *job, uint32_t saved_parts, vkgen_table *table);

/* Given the lines, which rows lie side by side, and how. */
void vkgen_find_neighbours(vkgen_buffer_rows *job);

/* Sets the shape of a workgroup, `reduced_units` and `rounds`, and gives the workgroups that cover the rows once. */
uint32_t vkgen_arrange_teams(const vkgen_buffer_rows *job, const vkgen_row_budget *budget, uint32_t saved_parts,
                             vkgen_rows_words_params *params);
