/* Formulas with reductions. rows.glsl explains the terms. */

typedef struct vkgen_row_job {
  const vkgen_operands *operands;
  uint32_t reduced; /* a set of dims */
  bool keepdim;
  uint32_t stages;
  bool is_online;         /* the second stage is read with the first, and the first has no pass of its own */
  uint32_t held_values;   /* for each element, what a resident row keeps from one stage to the next */
  uint32_t partial_bytes; /* of a row's partial results, over all stages */
  bool can_split;         /* a variant with a scratch buffer can run */
} vkgen_row_job;

/* Each fills in the parameters, which start as the defaults, and the workgroups, for a job that has some rows.
 * If that cuts the rows into parts, it is the plan of every pass that reads elements: set PASS to each in turn.
 * A last pass that only combines the parts is planned by a second call, with their number as `saved_parts`. */
void vkgen_plan_buffer_rows(const vkgen_planner *planner, const vkgen_row_job *job, uint32_t saved_parts,
                            vkgen_launch *launch, vkgen_rows_words_params *params, vkgen_table *table);
void vkgen_plan_texture_rows(const vkgen_planner *planner, const vkgen_row_job *job, uint32_t saved_parts,
                             vkgen_launch *launch, vkgen_rows_brick_params *params);

/* ---- What the two share ---- */

typedef struct vkgen_row_budget {
  uint32_t thread_bits, large_thread_bits,
      most_thread_bits;                       /* log2 of the threads in a workgroup: as a rule, and more */
  uint32_t packs, resident_packs, most_packs; /* for each thread: in flight, kept as a rule, and kept at the most */
  uint32_t most_rows;
} vkgen_row_budget;

/* Whether a row that is not resident is read more than once. */
static inline bool vkgen_rereads(const vkgen_row_job *job) {
  return job->stages - job->is_online + (job->operands->element_outputs > 0) > 1;
}

/* With at most 2^most_thread_bits threads, and packs of so many lanes. */
vkgen_row_budget vkgen_budget_rows(const vkgen_planner *planner, const vkgen_row_job *job, uint32_t lanes,
                                   uint32_t most_thread_bits);

/* log2 of the workers for rows that are read once, given the packs in a row and the teams that all rows need. */
uint32_t vkgen_streaming_workers(const vkgen_row_budget *budget, uint32_t row_packs, uint32_t teams);

/* log2 of the workers that combine a row's saved parts. */
uint32_t vkgen_combining_workers(const vkgen_row_budget *budget, uint32_t saved_parts);

/* For at most so many packs and slots, given ITEMS, TEAMS and `rounds`, and the teams that all rows need. */
uint32_t vkgen_count_slots(const vkgen_rows_params *params, uint32_t most_packs, uint32_t most_slots, uint32_t teams);

/* Sets the rest of the parameters, given the shape of a workgroup and `rounds`. `groups` cover the rows once.
 * False if that shape takes too much shared memory, with `other_bytes` besides the workers' cells. */
bool vkgen_finish_rows(const vkgen_planner *planner, const vkgen_row_job *job, uint32_t saved_parts, uint32_t lanes,
                       uint32_t groups, uint32_t other_bytes, vkgen_rows_params *params);
