// The passes of lowering, in the order in which they run on each function.
#pragma once

#include "traces/ptx/lowering/code.h"

namespace warpsim::ptx::lowering {

// Groups segments into blocks, predicating short branches.
void plan_blocks(Body& body);
// Gives short counted loops versions that hold several iterations.
void unroll_loops(Body& body);
// Fills the blocks with the plain translation of each PTX instruction.
void select_instructions(Body& body);

// Propagates copies and constants, folds modifiers and address offsets, and computes each expression once.
void simplify(Body& body);
void remove_dead_code(Body& body);
// Brings the literals of each address together, for `simplify` to fold into the access.
void gather_offsets(Body& body);
// Joins pairs of instructions that the machine has one for.
void fuse(Body& body);
// Turns 64-bit adds and shifts into pairs of instructions.
void split_wide(Body& body);
void hoist_invariants(Body& body);
// Sets ValueFacts::zeros.
void find_known_zeros(Body& body);
// Joins shared and local accesses to adjacent words.
void vectorize(Body& body);
// Sets ValueFacts::uniform, Block::diverges and Block::convergent.
void find_divergence(Body& body);
// Lets one lane do an integer atomic for the warp when all have the same address.
void aggregate_atomics(Body& body);
// For GPUs before Volta, which have no 32-bit multiplier.
void expand_multiplies(Body& body);
// Turns merges into writes that keep the old value in other lanes, or else into selects.
void resolve_merges(Body& body);
void use_uniform_datapath(Body& body);
// Moves instructions that free registers up to their sources.
void lower_pressure(Body& body);
// Orders each loop variable's update after the reads of its old value, so that one register can hold both.
void arrange_loop_variables(Body& body);
// Loads the immediates and constants that an instruction has no field for.
void legalize_operands(Body& body);
// Adds the entry code, the convergence barriers, the tests around unrolled loops, and register saves.
void add_control_code(Body& body);

}  // namespace warpsim::ptx::lowering
