// Stream-ordered memory and its pools. A pool only keeps accounts: the memory itself is its GPU's.
#pragma once

namespace warpsim::cudart {

// Takes it off its pool's account, if it has a pool.
void note_freed(void* pointer);

}  // namespace warpsim::cudart
